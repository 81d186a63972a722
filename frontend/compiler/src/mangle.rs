//! The names that clang gives to overloads of OpenCL C's builtins, by the Itanium C++ ABI.

const SCALARS: [&str; 14] = ["v", "b", "a", "c", "h", "s", "t", "i", "j", "l", "m", "Dh", "f", "d"];
const MAX_BUILTIN_NAME: usize = 200;

/// The type of a parameter.
#[derive(Clone, PartialEq)]
pub enum Param {
    /// By its code, such as `j` for `uint`.
    Scalar(&'static str),
    /// An image, a sampler, an event or an enumeration.
    Named(String),
    Vector(u32, Box<Param>),
    /// What a pointer points to: in an address space, and with qualifiers such as `K` for `const`.
    Qualified(u32, &'static str, Box<Param>),
    Pointer(Box<Param>),
}

impl Param {
    pub fn pointer(self, space: u32, qualifiers: &'static str) -> Self {
        Self::Pointer(Box::new(Self::Qualified(space, qualifiers, Box::new(self))))
    }

    /// A type that has been spelled before is replaced by its number in `seen`.
    fn spell<'a>(&'a self, seen: &mut Vec<&'a Self>) -> String {
        match seen.iter().position(|&earlier| earlier == self) {
            Some(0) => return "S_".into(),
            Some(index) => return format!("S{:X}_", index - 1),
            None => {}
        }
        let text = match self {
            Self::Scalar(code) => return (*code).into(),
            Self::Named(name) => format!("{}{name}", name.len()),
            Self::Vector(lanes, element) => format!("Dv{lanes}_{}", element.spell(seen)),
            Self::Qualified(0, qualifiers, inner) => format!("{qualifiers}{}", inner.spell(seen)),
            Self::Qualified(space, qualifiers, inner) => format!("U3AS{space}{qualifiers}{}", inner.spell(seen)),
            Self::Pointer(inner) => format!("P{}", inner.spell(seen)),
        };
        seen.push(self);
        text
    }
}

pub fn mangle<'a>(name: &str, params: impl IntoIterator<Item = &'a Param>) -> String {
    let mut seen = Vec::new();
    let params: String = params.into_iter().map(|param| param.spell(&mut seen)).collect();
    format!("_Z{}{name}{}", name.len(), if params.is_empty() { "v" } else { &params })
}

/// Splits a mangled name into the function's name and its parameters.
pub fn split(name: &str) -> Option<(&str, &str)> {
    counted(name.strip_prefix("_Z")?)
}

/// Splits after a name that starts with its length.
fn counted(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = text.split_at(text.find(|digit: char| !digit.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

/// Reads a builtin's name. As in SPIR, a pointer's qualifiers may come in any order.
pub fn demangle(name: &str) -> Option<(&str, Vec<Param>)> {
    let (name, mut rest) = split(name).filter(|_| name.len() <= MAX_BUILTIN_NAME)?;
    let mut params = Vec::new();
    let mut seen = Vec::new();
    while !rest.is_empty() {
        params.push(read(&mut rest, &mut seen)?);
    }
    Some((name, params))
}

fn read(text: &mut &str, seen: &mut Vec<Param>) -> Option<Param> {
    let mut take = |prefix: &str| text.strip_prefix(prefix).map(|rest| *text = rest).is_some();
    if let Some(code) = SCALARS.iter().find(|code| take(code)) {
        return Some(Param::Scalar(code));
    }
    let param = if take("S") {
        let (number, rest) = text.split_once('_')?;
        *text = rest;
        return seen.get(if number.is_empty() { 0 } else { usize::from(number.parse::<u8>().ok()?) + 1 }).cloned();
    } else if take("Dv") {
        let (lanes, rest) = text.split_once('_')?;
        *text = rest;
        Param::Vector(lanes.parse().ok()?, Box::new(read(text, seen)?))
    } else if take("P") {
        let mut space = 0;
        let mut is_const = false;
        let mut is_volatile = false;
        loop {
            if take("K") {
                is_const = true;
            } else if take("V") {
                is_volatile = true;
            } else if let Some(number) = ["U3AS0", "U3AS1", "U3AS2", "U3AS3"].iter().position(|word| take(word)) {
                space = number as u32;
            } else {
                break;
            }
        }
        let qualifiers = match (is_volatile, is_const) {
            (false, false) => "",
            (false, true) => "K",
            (true, false) => "V",
            (true, true) => "VK",
        };
        read(text, seen)?.pointer(space, qualifiers)
    } else {
        let (name, rest) = counted(text)?;
        *text = rest;
        // SPIR never refers back to these.
        return Some(Param::Named(name.into()));
    };
    seen.push(param.clone());
    Some(param)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_names_are_respelled() {
        for (old, new) in [
            ("_Z6vload4mPKU3AS1f", "_Z6vload4mPU3AS1Kf"),
            ("_Z10atomic_addPVU3AS3ii", "_Z10atomic_addPU3AS3Vii"),
            ("_Z5fractDv4_fPU3AS0S_", "_Z5fractDv4_fPS_"),
            ("_Z1f7ocl_oneDv4_iS_", "_Z1f7ocl_oneDv4_iS0_"),
            ("_Z8shuffle2Dv2_fS_Dv4_j", "_Z8shuffle2Dv2_fS_Dv4_j"),
        ] {
            let (name, params) = demangle(old).unwrap();
            assert_eq!(mangle(name, &params), new);
        }
        assert!(demangle("_Z3sinS9_").is_none());
    }
}
