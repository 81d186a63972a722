//! Matches the `NAME=VALUE` words of the command line with a kernel's parameters.

use anyhow::{Context, Result, bail, ensure};
use clift_capture::{Access, Argument, Contents, Memory, MemoryKind, StoredFile, Value, ValueType};

use super::images;
use super::values::{self, Input};
use crate::hostless::array::Array;
use crate::hostless::host::{Parameter, Space};

#[derive(Default)]
pub struct Bound {
    pub arguments: Vec<Argument>,
    pub memory: Vec<Memory>,
    /// The type of element and the shape of each object in `memory`.
    pub layouts: Vec<(ValueType, Vec<usize>)>,
}

/// `NAME[:TYPE]=VALUE`
#[derive(Clone, Copy)]
struct Word<'a> {
    name: &'a str,
    type_name: Option<&'a str>,
    value: &'a str,
}

impl<'a> Word<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let (left, value) = text.split_once('=').with_context(|| format!("`{text}` is not NAME=VALUE"))?;
        let (name, type_name) = left.split_once(':').map_or((left, None), |(name, ty)| (name, Some(ty)));
        Ok(Self { name, type_name, value })
    }

    /// The type that the word gives, or else the parameter's, if that is a number or a vector.
    fn element(&self, parameter: &Parameter) -> Result<Option<ValueType>> {
        self.type_name.map_or(Ok(ValueType::parse(&parameter.type_name)), |name| values::parse_type(name).map(Some))
    }
}

pub fn bind(kernel: &str, parameters: &[Parameter], words: &[String]) -> Result<Bound> {
    let declared = Vec::from_iter(parameters.iter().map(|it| format!("{} {}", it.type_name, it.name))).join(", ");
    let mut given = vec![None; parameters.len()];
    for text in words {
        let word = Word::parse(text)?;
        let index = parameters.iter().position(|parameter| parameter.name == word.name);
        let index = index.with_context(|| format!("`{kernel}({declared})` has no argument `{}`", word.name))?;
        ensure!(given[index].replace(word).is_none(), "`{}` has two values", word.name);
    }

    let mut bound = Bound::default();
    let mut aliases = Vec::new();
    for (index, (parameter, word)) in parameters.iter().zip(given).enumerate() {
        let Parameter { name, type_name, .. } = parameter;
        let value = match word {
            _ if type_name == "queue_t" => Value::DeviceQueue,
            _ if parameter.is_pipe => bail!("`{name}` is a pipe, which this command cannot make"),
            None => bail!("`{name}` has no value; give each argument of `{kernel}({declared})` as NAME=VALUE"),
            Some(word) if let Some(other) = word.value.strip_prefix('@') => {
                aliases.push((index, other));
                Value::Null
            }
            Some(word) => bound.value(parameter, word).with_context(|| format!("argument `{type_name} {name}`"))?,
        };
        bound.arguments.push(Argument { name: name.clone(), type_name: type_name.clone(), value });
    }
    for (index, other) in aliases {
        ensure!(parameters[index].space == Space::Global, "`{}` takes no buffer or image", parameters[index].name);
        let memory = bound.arguments.iter().find(|it| it.name == other).and_then(|it| it.value.memory());
        let memory = memory.with_context(|| format!("`@{other}` names no argument that has a buffer or an image"))?;
        bound.arguments[index].value = Value::Object { memory };
    }
    Ok(bound)
}

impl Bound {
    fn value(&mut self, parameter: &Parameter, word: Word) -> Result<Value> {
        if parameter.type_name == "sampler_t" {
            return images::sampler(word.value).map(Value::Sampler);
        }
        if let Some(image_type) = images::image_type(&parameter.type_name) {
            let (image, input) = images::image(image_type, word.type_name, word.value)?;
            return Ok(self.add(MemoryKind::Image(image), input));
        }
        let is_image = parameter.space == Space::Global && !parameter.type_name.ends_with('*');
        ensure!(!is_image, "this command cannot make such an image");
        let element = word.element(parameter)?;
        match parameter.space {
            Space::Private => Ok(Value::Bytes { hex: values::by_value(word.value, element)? }),
            Space::Local => Ok(Value::Local { size: values::local_size(word.value, element)? }),
            Space::Global if word.value == "null" => Ok(Value::Null),
            Space::Global => {
                let input = values::input(word.value, element)?;
                Ok(self.add(MemoryKind::Buffer { size: input.array.bytes.len() as u64, host_offset: None }, input))
            }
        }
    }

    fn add(&mut self, kind: MemoryKind, Input { array: Array { element, shape, bytes }, is_written }: Input) -> Value {
        let written = (!is_written).then(|| StoredFile::new("", vec![0; bytes.len()]));
        let contents = Contents { input: StoredFile::new("", bytes), written, output: None };
        self.memory.push(Memory { kind, access: Access::ReadWrite, contents: Some(contents) });
        self.layouts.push((element, shape));
        Value::Object { memory: self.memory.len() - 1 }
    }
}
