//! Large bodies are stored as LZ4 frames, which are about as quick to make as to copy.

use std::io::{Read, Write};

use lz4_flex::frame::{FrameDecoder, FrameEncoder};

const MAGIC: [u8; 4] = [0x04, 0x22, 0x4D, 0x18];

pub(crate) fn compress(pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut encoder = FrameEncoder::new(Vec::new());
    // Writing to memory cannot fail.
    pieces.into_iter().for_each(|piece| _ = encoder.write_all(piece.as_ref()));
    encoder.finish().unwrap_or_default()
}

pub(crate) fn is_compressed(body: &[u8]) -> bool {
    body.starts_with(&MAGIC)
}

pub(crate) fn decompress(frame: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    FrameDecoder::new(frame).read_to_end(&mut body).ok().map(|_| body)
}
