//! Moves the pointers that are stored in a launch's memory, since its SVM gets new addresses in a replay.
//!
//! A capture does not know which words are pointers. Any aligned one counts that leads into an allocation or just past it.

#[derive(Clone, Copy)]
pub struct Move {
    pub from: u64,
    pub to: u64,
    pub size: u64,
}

pub struct Relocation(Vec<Move>);

impl Relocation {
    pub fn new(moves: impl Iterator<Item = Move>) -> Self {
        let mut moves: Vec<_> = moves.collect();
        moves.sort_by_key(|it| it.from);
        Self(moves)
    }

    pub fn reversed(&self) -> Self {
        Self::new(self.0.iter().map(|&Move { from, to, size }| Move { from: to, to: from, size }))
    }

    fn moved(&self, address: u64) -> Option<u64> {
        let holder = self.0[..self.0.partition_point(|it| it.from <= address)].last()?;
        let offset = address - holder.from;
        (offset <= holder.size).then_some(holder.to + offset)
    }

    pub fn apply(&self, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        if !self.0.is_empty() {
            for word in bytes.as_chunks_mut().0 {
                *word = self.moved(u64::from_le_bytes(*word)).map_or(*word, u64::to_le_bytes);
            }
        }
        bytes
    }
}
