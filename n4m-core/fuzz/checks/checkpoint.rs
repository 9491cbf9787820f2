//! The N4MOPT reader. An input is a payload, which gets a valid envelope.

use n4m_core::{Optimizer, Status};

use super::studies;

const HEADER_BYTES: usize = 32;

pub fn check(payload: &[u8]) {
    // Only bytes as they come can find a fault in the reader of the envelope.
    for file in [payload, &seal(payload)] {
        match Optimizer::load(file) {
            Ok(optimizer) => studies::go_on(optimizer),
            Err(error) => assert!(
                matches!(error.status(), Status::CorruptBuffer | Status::VersionIncompatible),
                "{error:?}"
            ),
        }
    }
}

/// Each sampler on each space: before any trial, just after start-up, and in a later generation.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (number, space) in studies::spaces().iter().flat_map(|space| [space; 9]).enumerate() {
        let Ok(mut optimizer) = Optimizer::new(space, studies::options(number)) else { continue };
        for trials in [0, 5, 12] {
            studies::run(&mut optimizer, trials);
            if trials == 12 {
                optimizer.ask().unwrap();
                optimizer.enqueue_indexed(&[(&space.axes()[0].name, 1.0)]).ok();
            }
            seeds.push(payload(&optimizer.save().unwrap()));
        }
    }
    seeds
}

/// The input that stands for a whole file.
pub fn payload(file: &[u8]) -> Vec<u8> {
    file[HEADER_BYTES..][..word(&file[24..]).unwrap()].to_vec()
}

/// Mends the fingerprints of the space and the options, and adds the header and the checksum.
fn seal(payload: &[u8]) -> Vec<u8> {
    let padded = HEADER_BYTES + payload.len().next_multiple_of(8);
    let sizes = [padded + 8, payload.len()].map(|size| (size as u64).to_le_bytes());
    let mut file = [b"N4MOPT\r\n\x01\0\0\0\x20\0\0\0", sizes.as_flattened(), payload].concat();
    mend_section(&mut file[HEADER_BYTES..]).and_then(mend_section);
    file.resize(padded, 0);
    file.extend(fnv(&file));
    file
}

/// Returns what follows the section.
fn mend_section(bytes: &mut [u8]) -> Option<&mut [u8]> {
    let (prefix, rest) = bytes.split_at_mut_checked(16)?;
    let (content, rest) = rest.split_at_mut_checked(word(&prefix[8..])?)?;
    prefix[..8].copy_from_slice(&fnv(content));
    Some(rest)
}

fn word(bytes: &[u8]) -> Option<usize> {
    u64::from_le_bytes(*bytes.first_chunk()?).try_into().ok()
}

fn fnv(bytes: &[u8]) -> [u8; 8] {
    let mix = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix).to_le_bytes()
}
