//! The primitives of N4MOPT: packed, little-endian and bounded.

use crate::error::{bail, ensure};
use crate::{Code, Error, Result, Status};

/// The largest checkpoint.
pub const MAX_BYTES: usize = 64 << 20;

/// The longest name, label or error message in a checkpoint.
pub const MAX_TEXT_BYTES: usize = 1 << 20;

/// The longest list in a checkpoint: of trials, choices, the reports of one trial, and so on.
pub const MAX_COUNT: usize = 100_000;

/// Appends fields to a buffer. It stops at the first broken bound, which `finish` reports.
#[derive(Default)]
pub(crate) struct Writer {
    bytes: Vec<u8>,
    fault: Option<String>,
}

impl Writer {
    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        if self.bytes.len() + bytes.len() <= MAX_BYTES {
            self.bytes.extend_from_slice(bytes);
        } else {
            self.refuse("bytes", MAX_BYTES, None);
        }
    }

    #[inline]
    pub fn u32(&mut self, value: u32) {
        self.raw(&value.to_le_bytes());
    }

    #[inline]
    pub fn i32(&mut self, value: i32) {
        self.raw(&value.to_le_bytes());
    }

    #[inline]
    pub fn u64(&mut self, value: u64) {
        self.raw(&value.to_le_bytes());
    }

    #[inline]
    pub fn i64(&mut self, value: i64) {
        self.raw(&value.to_le_bytes());
    }

    #[inline]
    pub fn f64(&mut self, value: f64) {
        self.raw(&value.to_le_bytes());
    }

    #[inline]
    pub fn flag(&mut self, value: bool) {
        self.raw(&[u8::from(value)]);
    }

    #[inline]
    pub fn str(&mut self, text: &str) {
        if text.len() > MAX_TEXT_BYTES {
            self.refuse("bytes in a name or label", MAX_TEXT_BYTES, Some(text.len()));
        }
        self.u32(text.len() as u32);
        self.raw(text.as_bytes());
    }

    /// A count of at most [`MAX_COUNT`], then each item.
    pub fn list<I>(&mut self, items: I, mut write: impl FnMut(&mut Self, I::Item))
    where
        I: IntoIterator<IntoIter: ExactSizeIterator>,
    {
        let items = items.into_iter();
        if items.len() > MAX_COUNT {
            let what = "trials, reports of a trial, choices, constraints or warm starts";
            self.refuse(what, MAX_COUNT, Some(items.len()));
        }
        self.u32(items.len() as u32);
        for item in items {
            if self.fault.is_some() {
                return;
            }
            write(self, item);
        }
    }

    /// Two words that `describe` works out from what `write` writes after them.
    pub(super) fn prefixed(
        &mut self,
        write: impl FnOnce(&mut Self),
        describe: impl FnOnce(&[u8]) -> [u64; 2],
    ) {
        let start = self.bytes.len();
        self.raw(&[0; 16]);
        write(self);
        if let Some((prefix, content)) = self.bytes[start..].split_first_chunk_mut::<16>() {
            prefix.copy_from_slice(describe(content).map(u64::to_le_bytes).as_flattened());
        }
    }

    pub(super) fn written(&self) -> &[u8] {
        &self.bytes
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        self.fault.map_or(Ok(self.bytes), |fault| Err(Error::new(Status::Unsupported, fault)))
    }

    #[cold]
    fn refuse(&mut self, what: &str, limit: usize, found: Option<usize>) {
        self.fault.get_or_insert_with(|| {
            let found = found.map_or("more".to_owned(), |found| found.to_string());
            format!("a checkpoint holds at most {limit} {what}, but the study has {found}")
        });
    }
}

/// Takes fields off the front of a buffer. Every fault is a `CorruptBuffer`.
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    #[inline]
    pub fn raw(&mut self, length: usize) -> Result<&'a [u8]> {
        let Some(bytes) = self.rest.split_off(..length) else { return Err(cut_short()) };
        Ok(bytes)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(cut_short)?;
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline]
    pub fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_le_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    #[inline]
    pub fn i64(&mut self) -> Result<i64> {
        self.array().map(i64::from_le_bytes)
    }

    #[inline]
    pub fn f64(&mut self) -> Result<f64> {
        self.array().map(f64::from_le_bytes)
    }

    #[inline]
    pub fn flag(&mut self) -> Result<bool> {
        let [byte] = self.array()?;
        ensure!(byte <= 1, CorruptBuffer, "a flag must be 0 or 1, got {byte}");
        Ok(byte == 1)
    }

    #[inline]
    pub fn str(&mut self) -> Result<&'a str> {
        let length = self.u32()? as usize;
        ensure!(length <= MAX_TEXT_BYTES, CorruptBuffer, "a text claims {length} bytes");
        match str::from_utf8(self.raw(length)?) {
            Ok(text) if !text.contains('\0') => Ok(text),
            _ => bail!(CorruptBuffer, "a text is not UTF-8, or contains NUL"),
        }
    }

    /// Takes a text, and says whether it is `expected`. That is quicker than decoding it.
    #[inline]
    pub(super) fn str_is(&mut self, expected: &str) -> Result<bool> {
        let length = self.u32()? as usize;
        // Not `==`: most labels are empty, and glibc's AVX-512 `memcmp` stalls on their address.
        Ok(self.raw(length)?.iter().eq(expected.as_bytes()) && length <= MAX_TEXT_BYTES)
    }

    pub(super) fn code<T: Code>(&mut self) -> Result<T> {
        T::from_code(self.i32()?)
    }

    /// The count that starts a list.
    #[inline]
    pub fn count(&mut self) -> Result<usize> {
        let count = self.u32()? as usize;
        ensure!(count <= MAX_COUNT, CorruptBuffer, "a list claims {count} items");
        Ok(count)
    }

    /// Memory grows with the items that are really there, and not with the count that is claimed.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.count()?).map(|_| read(self)).collect()
    }

    pub fn vec(&mut self) -> Result<Vec<f64>> {
        self.list(Self::f64)
    }

    pub fn skip_rest(&mut self) {
        self.rest = &[];
    }

    pub fn finish(self) -> Result<()> {
        let left = self.rest.len();
        ensure!(left == 0, CorruptBuffer, "a section has {left} bytes left over");
        Ok(())
    }
}

#[cold]
fn cut_short() -> Error {
    Error::new(Status::CorruptBuffer, "a section ends in the middle of a field")
}
