//! The BLAKE3 hash that ends each binary and cache entry.

pub fn append(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(blake3::hash(&bytes).as_bytes());
    bytes
}

/// What comes before the hash, if the hash is right.
pub fn strip(bytes: &[u8]) -> Option<&[u8]> {
    let (body, hash) = bytes.split_last_chunk::<{ blake3::OUT_LEN }>()?;
    (blake3::hash(body) == *hash).then_some(body)
}
