//! How a message crosses the socket: a mark, a length and a postcard value. Bytes without the mark are the last words of
//! a dying process.

use std::io::{self, Read};

use serde::Serialize;
use serde::de::DeserializeOwned;

const MARK: [u8; 4] = *b"\0clf";
const MAX_LAST_WORDS: u64 = 4096;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data can be encoded")
}

pub fn frame(message: &impl Serialize) -> Vec<u8> {
    let body = encode(message);
    [&MARK[..], &(body.len() as u64).to_le_bytes(), &body].concat()
}

/// Reads one message. An error of the kind `InvalidData` holds the other side's last words.
pub fn receive<T: DeserializeOwned>(mut stream: impl Read) -> io::Result<T> {
    let mut mark = [0; MARK.len()];
    stream.read_exact(&mut mark)?;
    if mark != MARK {
        let mut words = mark.to_vec();
        // The connection may be reset after the last of them.
        let _ = stream.take(MAX_LAST_WORDS).read_to_end(&mut words);
        return Err(io::Error::new(io::ErrorKind::InvalidData, String::from_utf8_lossy(&words).trim_end()));
    }
    let mut length = [0; 8];
    stream.read_exact(&mut length)?;
    let mut body = Vec::new();
    stream.take(u64::from_le_bytes(length)).read_to_end(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}
