//! Reads the text form, so that a test is a few lines of IR. Values and blocks may have any names.

use std::str::FromStr;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::entities::{Block, Location, Value};
use crate::function::{Function, Inst, SlotData, Terminator};
use crate::memory::{Access, Address, Index, Space};
use crate::module::{GlobalData, Module};
use crate::op::Op;
use crate::operators::{AtomicOp, BinaryOp, Cast, Compare, UnaryOp};
use crate::query::Query;
use crate::types::Type;

#[derive(Debug, thiserror::Error)]
#[error("cannot read the IR line `{line}`")]
pub struct ParseError {
    line: String,
}

impl FromStr for Module {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut parser = Parser {
            module: Module::default(),
            function: Function::new("", Vec::new(), Vec::new()),
            block: Function::ENTRY,
            values: FxHashMap::default(),
            blocks: FxHashMap::default(),
            words: Vec::new(),
        };
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(';')) {
            parser.words = line.rsplit([' ', ',', '(', ')', '[']).filter(|word| !word.is_empty()).collect();
            parser.line().filter(|()| parser.words.is_empty()).ok_or_else(|| ParseError { line: line.into() })?;
        }
        Ok(parser.module)
    }
}

struct Parser<'a> {
    module: Module,
    function: Function,
    block: Block,
    values: FxHashMap<&'a str, Value>,
    blocks: FxHashMap<&'a str, Block>,
    /// What is left of the line, last word first.
    words: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    /// Punctuation only helps people, so it is dropped.
    fn word(&mut self) -> Option<&'a str> {
        Some(self.words.pop()?.trim_end_matches([':', ']']))
    }

    fn eat(&mut self, word: &str) -> bool {
        self.words.pop_if(|next| *next == word).is_some()
    }

    fn number<T: FromStr>(&mut self) -> Option<T> {
        self.word()?.parse().ok()
    }

    fn ty(&mut self) -> Option<Type> {
        Type::from_word(self.word()?)
    }

    fn space(&mut self) -> Option<Space> {
        Space::from_word(self.word()?)
    }

    fn block(&mut self) -> Option<Block> {
        let name = self.word()?;
        let is_first = self.blocks.is_empty();
        let new = || if is_first { Function::ENTRY } else { self.function.add_block() };
        Some(*self.blocks.entry(name).or_insert_with(new))
    }

    fn value(&mut self) -> Option<Value> {
        let word = self.word()?;
        if word.starts_with('%') {
            let placeholder = || self.function.create(Op::Fence, Type::Void, Location::default());
            return Some(*self.values.entry(word).or_insert_with(placeholder));
        }
        if let Ok(truth) = word.parse::<bool>() {
            return Some(self.function.constant(Type::Bool, truth.into()));
        }
        let (number, ty) = word.split_once('_')?;
        let ty = Type::from_word(ty)?;
        let bits = match ty {
            _ if number == "unused" => return Some(self.function.unused(ty)),
            Type::F32 => number.parse::<f32>().ok()?.to_bits().into(),
            Type::F64 => number.parse::<f64>().ok()?.to_bits(),
            _ => number.parse::<i64>().ok()? as u64,
        };
        Some(self.function.constant(ty, bits))
    }

    /// Reads items up to the end of the line, a mask, a location or a brace.
    fn several<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !matches!(self.words.last(), None | Some(&("if" | "@" | "->" | "{"))) {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn access(&mut self) -> Option<Access> {
        Some(Access { volatile: self.eat("volatile"), space: self.space()? })
    }

    fn address(&mut self) -> Option<Address> {
        let mut address = Address::from(self.value()?);
        while self.eat("+") {
            let signed = self.eat("sext");
            if signed || self.eat("zext") {
                let value = self.value().filter(|_| self.eat("*"))?;
                address.index = Some(Index { value, signed, scale: self.number()? });
            } else {
                address.offset = self.number()?;
            }
        }
        Some(address)
    }

    fn line(&mut self) -> Option<()> {
        let first = *self.words.last()?;
        if first.ends_with(':') {
            self.block = self.block()?;
            self.function.blocks[self.block].is_rare = self.eat("rare");
        } else if self.eat("fn") {
            self.header()?;
        } else if self.eat("}") {
            self.module.functions.push(self.function.clone());
        } else if self.eat(&format!("slot{}", self.function.slots.len())) {
            let slot = SlotData { size: self.number()?, align: self.number()? };
            self.function.slots.push(slot);
        } else if self.eat(&format!("global{}", self.module.globals.len())) {
            let name = self.word()?.into();
            let space = self.space()?;
            let size = self.number()?;
            let align = self.number()?;
            self.module.globals.push(GlobalData { name, space, size, align, bytes: vec![], relocations: vec![] });
        } else if matches!(first, "jump" | "branch" | "return") {
            self.function.blocks[self.block].end = match self.word()? {
                "jump" => Terminator::Jump(self.block()?),
                "branch" => Terminator::Branch(self.value()?, self.block()?, self.block()?),
                _ => Terminator::Return(self.several(Self::value)?),
            };
        } else {
            self.inst(first.starts_with('%'))?;
        }
        Some(())
    }

    fn header(&mut self) -> Option<()> {
        self.function = Function::new(self.word()?, Vec::new(), Vec::new());
        self.blocks.clear();
        let params = self.several(|parser| Some((parser.word()?, parser.ty()?)))?;
        self.values = params.into_iter().map(|(name, ty)| (name, self.function.add_param(ty))).collect();
        self.eat("->");
        self.function.results = self.several(Self::ty)?;
        self.eat("{").then_some(())
    }

    fn inst(&mut self, named: bool) -> Option<()> {
        let value = match named {
            true => self.value().filter(|_| self.eat("="))?,
            false => self.function.create(Op::Fence, Type::Void, Location::default()),
        };
        let (op, ty) = self.operation()?;
        let mask = if self.eat("if") { Some(self.value()?) } else { None };
        let mut location = Location::default();
        if self.eat("@") {
            location.line = self.number()?;
            location.column = self.number()?;
        }
        self.function.insts[value] = Inst { op, ty, mask, location };
        self.function.blocks[self.block].insts.push(value);
        Some(())
    }

    fn operation(&mut self) -> Option<(Op, Type)> {
        let word = self.word()?;
        let cast = Cast::from_word(word);
        let stated = if cast.is_some() || matches!(word, "phi" | "part" | "restore") { Some(self.ty()?) } else { None };
        let op = match word {
            "phi" => Op::Phi(self.several(|parser| Some((parser.block()?, parser.value()?)))?),
            "select" => Op::Select(self.value()?, self.value()?, self.value()?),
            "fma" => Op::Fma(self.value()?, self.value()?, self.value()?),
            "muladd" => Op::MulAdd(self.value()?, self.value()?, self.value()?),
            "offset" => Op::Offset(self.value()?, self.value()?),
            "address" => {
                let name = self.word()?;
                entity(name, "slot").map(Op::SlotAddress).or_else(|| entity(name, "global").map(Op::GlobalAddress))?
            }
            "query" => Op::Query(Query::from_word(self.word()?)?, self.number()?),
            "key" => Op::Key(self.value()?),
            "load" => Op::Load {
                access: self.access()?,
                element: self.ty()?,
                count: self.number()?,
                address: self.address()?,
            },
            "store" => {
                Op::Store { access: self.access()?, address: self.address()?, values: self.several(Self::value)? }
            }
            "prefetch" => Op::Prefetch(self.value()?),
            "store_non_temporal" => Op::StoreNonTemporal { pointer: self.value()?, values: self.several(Self::value)? },
            "staging_buffer" => Op::StagingBuffer(self.number()?),
            "copy_lanes" => Op::CopyLanes { bytes: self.number()?, to: self.address()?, from: self.address()? },
            "atomic" => {
                let op = AtomicOp::from_word(self.word()?)?;
                Op::Atomic { op, space: self.space()?, pointer: self.value()?, value: self.value()? }
            }
            "cmpxchg" => {
                let space = self.space()?;
                Op::CompareExchange { space, pointer: self.value()?, expected: self.value()?, value: self.value()? }
            }
            "fence" => Op::Fence,
            "barrier" => Op::Barrier,
            "yield" => Op::Yield,
            "statement" => Op::Statement { scope: entity(self.word()?, "scope")?, starts_line: self.eat("start") },
            "ballot" => Op::Ballot(self.value()?),
            "shuffle" => Op::Shuffle(self.value()?, self.value()?),
            "pack" => Op::Pack(self.several(Self::value)?),
            "call" => Op::Call(entity(self.word()?, "fn")?, self.several(Self::value)?),
            "host" => Op::Host(self.word()?.into(), self.several(Self::value)?),
            "count" => Op::Count { counter: self.number()?, times: self.number()?, condition: self.value()? },
            "part" => Op::Part(self.value()?, self.number()?),
            "save" => {
                Op::Save { stride: self.number(), offset: self.number()?, frame: self.value()?, value: self.value()? }
            }
            "restore" => Op::Restore { stride: self.number(), offset: self.number()?, frame: self.value()? },
            _ => match (cast, UnaryOp::from_word(word), BinaryOp::from_word(word)) {
                (Some(cast), ..) => Op::Cast(cast, self.value()?),
                (_, Some(op), _) => Op::Unary(op, self.value()?),
                (.., Some(op)) => Op::Binary(op, self.value()?, self.value()?),
                _ => Op::Compare(Compare::from_word(word)?, self.value()?, self.value()?),
            },
        };
        let ty = stated.or_else(|| self.function.implied_type(&op))?;
        Some((op, ty))
    }
}

fn entity<T: EntityRef>(name: &str, prefix: &str) -> Option<T> {
    name.strip_prefix(prefix)?.parse().ok().map(T::new)
}
