//! The header, the checksum, and the two sections that carry their own fingerprints.

use super::{MAX_BYTES, Reader, Writer};
use crate::Result;
use crate::error::ensure;

const MAGIC: &[u8] = b"N4MOPT\r\n";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 32;
const CHECKSUM_BYTES: usize = 8;

/// FNV-1a. It detects accidents, not forgery.
fn fnv(bytes: &[u8]) -> u64 {
    let mix = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

/// A whole file around what `write_payload` writes.
pub(super) fn seal(write_payload: impl FnOnce(&mut Writer)) -> Result<Vec<u8>> {
    let mut out = Writer::default();
    out.raw(MAGIC);
    out.u32(VERSION);
    out.u32(HEADER_BYTES as u32);
    out.prefixed(write_payload, |payload| {
        let file = HEADER_BYTES + payload.len().next_multiple_of(8) + CHECKSUM_BYTES;
        [file as u64, payload.len() as u64]
    });
    let length = out.written().len();
    out.raw(&[0; 8][..length.next_multiple_of(8) - length]);
    out.u64(fnv(out.written()));
    out.finish()
}

/// Checks all that surrounds the payload, and returns a reader of it.
pub(super) fn open(file: &[u8]) -> Result<Reader<'_>> {
    let (size, least) = (file.len(), HEADER_BYTES + CHECKSUM_BYTES);
    ensure!(
        (least..=MAX_BYTES).contains(&size),
        CorruptBuffer,
        "a checkpoint has {least} to {MAX_BYTES} bytes, got {size}"
    );
    let (body, checksum) = file.split_at(size - CHECKSUM_BYTES);
    let mut input = Reader::new(body);
    ensure!(
        input.raw(MAGIC.len())? == MAGIC,
        CorruptBuffer,
        "the bytes are not an N4MOPT checkpoint"
    );
    let version = input.u32()?;
    ensure!(
        version == VERSION,
        VersionIncompatible,
        "the checkpoint has format version {version}; this release reads version {VERSION}"
    );
    let (header, stated, payload) = (input.u32()?, input.u64()?, input.u64()?);
    ensure!(
        stated == size as u64,
        CorruptBuffer,
        "the checkpoint should have {stated} bytes, got {size}"
    );
    ensure!(
        header == HEADER_BYTES as u32
            && payload.checked_next_multiple_of(8) == Some((size - least) as u64),
        CorruptBuffer,
        "the checkpoint is damaged: the sizes in its header disagree"
    );
    let (payload, padding) = body[HEADER_BYTES..].split_at(payload as usize);
    ensure!(
        checksum == fnv(body).to_le_bytes() && padding.iter().all(|&byte| byte == 0),
        CorruptBuffer,
        "the checkpoint is damaged: its checksum or padding is wrong"
    );
    Ok(Reader::new(payload))
}

pub(super) fn write_section(out: &mut Writer, write: impl FnOnce(&mut Writer)) {
    out.prefixed(write, |section| [fnv(section), section.len() as u64]);
}

pub(super) fn read_section<T>(
    input: &mut Reader<'_>,
    read: fn(&mut Reader<'_>) -> Result<T>,
) -> Result<T> {
    let (fingerprint, size) = (input.u64()?, input.u64()?);
    let bytes = input.raw(size.try_into().unwrap_or(usize::MAX))?;
    ensure!(fnv(bytes) == fingerprint, CorruptBuffer, "a section differs from its fingerprint");
    let mut section = Reader::new(bytes);
    let content = read(&mut section)?;
    section.finish().map(|()| content)
}
