//! N4MOPT, the portable checkpoint format.

mod bytes;

pub(crate) use bytes::{MAX_TEXT_BYTES, Reader, Writer};
