//! Bytes that are read as elements of one type.

use clift_capture::ValueType;

/// A shortened array shows this many elements at each end.
const SHOWN_AT_EACH_END: usize = 8;
/// An array with no more elements than this is never shortened.
const SHORT: usize = 256;

#[derive(Clone)]
pub struct Array {
    pub element: ValueType,
    /// The slowest axis comes first, as in NumPy.
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

impl Array {
    /// An array with one axis. It has bytes for elements if the given ones do not fill it.
    pub fn flat(element: ValueType, bytes: Vec<u8>) -> Self {
        let element = if bytes.len().is_multiple_of(element.size()) { element } else { ValueType::BYTE };
        Self { element, shape: vec![bytes.len() / element.size()], bytes }
    }

    /// Keeps its own shape if this one has another number of elements.
    pub fn with_shape(self, shape: &[usize]) -> Self {
        let fits = shape.iter().product::<usize>() == self.elements().len();
        if fits && !shape.is_empty() { Self { shape: shape.into(), ..self } } else { self }
    }

    pub fn elements(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.element.size())
    }

    /// As in `[2][5]`.
    pub fn subscripts(&self, mut index: usize) -> String {
        let mut text = String::new();
        for length in self.shape.iter().rev() {
            text = format!("[{}]{text}", index % length);
            index /= length;
        }
        text
    }

    /// The elements on one line, or on a line for each row if there are several axes.
    pub fn show(&self, may_shorten: bool) -> String {
        let show = |elements: &[&[u8]]| Vec::from_iter(elements.iter().map(|it| self.element.show(it))).join(" ");
        let elements: Vec<_> = self.elements().collect();
        let count = elements.len();
        match self.shape[..] {
            _ if may_shorten && count > SHORT => {
                let (first, last) = (&elements[..SHOWN_AT_EACH_END], &elements[count - SHOWN_AT_EACH_END..]);
                format!(" {} ... {} ({count} elements)", show(first), show(last))
            }
            [_, .., width] => elements.chunks(width).map(|row| format!("\n  {}", show(row))).collect(),
            _ => format!(" {}", show(&elements)),
        }
    }
}
