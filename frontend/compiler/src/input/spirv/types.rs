//! SPIR-V's types. Each prints as the LLVM type that clang uses for it.

use std::fmt;
use std::rc::Rc;

use rspirv::spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};

use super::image::Image;
use super::{Id, Instruction, Result, Translator};
use crate::llvm::space;
use crate::llvm::text::list;

/// SPIR-V's own limit on nesting, and one on the size of a type when it is written out.
const MAX_DEPTH: usize = 255;
const MAX_PARTS: usize = 1 << 16;

pub const BYTE: Type = Type::Int(8);
pub const INT: Type = Type::Int(32);
pub const SIZE: Type = Type::Int(64);
pub const FLOAT: Type = Type::Float(32);

#[derive(Clone, PartialEq)]
pub enum Type {
    Void,
    Bool,
    Int(u32),
    Float(u32),
    Vector(Rc<Type>, u32),
    Array(Rc<Type>, u64),
    Struct {
        members: Rc<[Type]>,
        is_packed: bool,
    },
    /// The pointee is an id, since it may be defined later. It is zero in pointers that the module never names.
    Pointer {
        space: u32,
        pointee: Id,
    },
    Image(Image),
    Pipe(AccessQualifier),
    /// Any other of OpenCL's opaque types, such as `Sampler`.
    Handle(&'static str),
    Function,
}

pub const SAMPLER: Type = Type::Handle("Sampler");
pub const EVENT: Type = Type::Handle("Event");
pub const DEVICE_EVENT: Type = Type::Handle("DeviceEvent");

impl Type {
    pub fn pointer(space: u32) -> Self {
        Self::Pointer { space, pointee: 0 }
    }

    pub fn structure(members: impl Into<Rc<[Self]>>) -> Self {
        Self::Struct { members: members.into(), is_packed: false }
    }

    /// This scalar in so many lanes.
    pub fn times(&self, lanes: u32) -> Self {
        if lanes == 1 { self.clone() } else { Self::Vector(Rc::new(self.clone()), lanes) }
    }

    pub fn lanes(&self) -> u32 {
        if let Self::Vector(_, lanes) = self { *lanes } else { 1 }
    }

    pub fn scalar(&self) -> &Self {
        if let Self::Vector(element, _) = self { element } else { self }
    }

    /// The bits of one lane.
    pub fn width(&self) -> u32 {
        match self.scalar() {
            Self::Bool => 1,
            Self::Int(width) | Self::Float(width) => *width,
            _ => 64,
        }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar(), Self::Float(_))
    }

    pub fn space(&self) -> Result<u32> {
        if let Self::Pointer { space, .. } = self { Ok(*space) } else { Err(format!("`{self}` is no pointer")) }
    }

    /// The type of one member of a vector, array or struct.
    pub fn member(&self, index: u64) -> Result<&Self> {
        match self {
            Self::Vector(element, _) | Self::Array(element, _) => Ok(element),
            Self::Struct { members, .. } if let Some(member) = members.get(index as usize) => Ok(member),
            _ => Err(format!("`{self}` has no member {index}")),
        }
    }

    /// Size and alignment in bytes.
    pub fn layout(&self) -> (u64, u64) {
        match self {
            Self::Array(element, count) => {
                let (size, align) = element.layout();
                (size.saturating_mul(*count), align)
            }
            Self::Struct { members, is_packed } => {
                let pad = |size: u64, align| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
                let (end, widest) = members.iter().map(Self::layout).fold((0, 1), |(end, widest), (size, align)| {
                    let align = if *is_packed { 1 } else { align };
                    (pad(end, align).saturating_add(size), widest.max(align))
                });
                (pad(end, widest), widest)
            }
            _ => {
                let size = u64::from(self.width().div_ceil(8) * self.lanes().next_power_of_two());
                (size, size)
            }
        }
    }

    /// What names this type in an overloaded intrinsic.
    pub fn suffix(&self) -> String {
        match self {
            Self::Vector(element, lanes) => format!("v{lanes}{}", element.suffix()),
            Self::Float(width) => format!("f{width}"),
            Self::Pointer { space, .. } => format!("p{space}"),
            _ => format!("i{}", self.width()),
        }
    }

    /// The name in OpenCL C of a scalar or vector.
    pub fn source_name(&self, is_signed: bool) -> String {
        let sign = if is_signed || self.is_float() { "" } else { "u" };
        let name = match self.scalar() {
            Self::Float(16) => "half",
            Self::Float(32) => "float",
            Self::Float(_) => "double",
            Self::Int(16) => "short",
            Self::Int(32) => "int",
            Self::Int(64) => "long",
            _ => "char",
        };
        format!("{sign}{name}{}", self.lanes_suffix())
    }

    /// The number that ends a name such as `vload4`.
    pub fn lanes_suffix(&self) -> String {
        if self.lanes() == 1 { String::new() } else { self.lanes().to_string() }
    }

    fn fits(&self, depth: usize, parts: &mut usize) -> bool {
        *parts += 1;
        let within = depth <= MAX_DEPTH && *parts <= MAX_PARTS;
        match self {
            Self::Array(element, _) => within && element.fits(depth + 1, parts),
            Self::Struct { members, .. } => within && members.iter().all(|member| member.fits(depth + 1, parts)),
            _ => within,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void | Self::Function => f.write_str("void"),
            Self::Bool | Self::Int(_) => write!(f, "i{}", self.width()),
            Self::Float(_) => f.write_str(&self.source_name(true)),
            Self::Vector(element, lanes) => write!(f, "<{lanes} x {element}>"),
            Self::Array(element, count) => write!(f, "[{count} x {element}]"),
            Self::Struct { members, is_packed: true } => write!(f, "<{{{}}}>", list(members.iter())),
            Self::Struct { members, .. } => write!(f, "{{{}}}", list(members.iter())),
            Self::Pointer { space, .. } => write!(f, "ptr addrspace({space})"),
            Self::Image(image) => image.fmt(f),
            Self::Pipe(access) => write!(f, "target(\"spirv.Pipe\", {})", *access as u32),
            Self::Handle(name) => write!(f, "target(\"spirv.{name}\")"),
        }
    }
}

fn address_space(class: StorageClass) -> Result<u32> {
    match class {
        // A function copies the built-in variables that it reads.
        StorageClass::Function | StorageClass::Input => Ok(space::PRIVATE),
        StorageClass::CrossWorkgroup => Ok(space::GLOBAL),
        StorageClass::UniformConstant => Ok(space::CONSTANT),
        StorageClass::Workgroup => Ok(space::LOCAL),
        StorageClass::Generic => Ok(space::GENERIC),
        _ => Err(format!("OpenCL has no storage class {class:?}")),
    }
}

impl Translator<'_> {
    pub fn ty(&self, id: Id) -> Result<Type> {
        self.types.get(&id).cloned().ok_or_else(|| format!("%{id} is no type"))
    }

    pub fn result_type(&self, inst: &Instruction) -> Result<Type> {
        inst.result_type.map_or(Ok(Type::Void), |id| self.ty(id))
    }

    pub fn pointee(&self, pointer: &Type) -> Result<Type> {
        if let Type::Pointer { pointee, .. } = pointer {
            self.ty(*pointee)
        } else {
            Err(format!("`{pointer}` is no pointer"))
        }
    }

    /// A struct holds a pointer's type as it was then, but what is loaded from it has the complete one.
    pub fn forward_pointer(&mut self, inst: &Instruction) -> Result<()> {
        self.types.insert(inst.word(0)?, Type::pointer(address_space(inst.choice(1, StorageClass::from_u32)?)?));
        Ok(())
    }

    pub fn define_type(&mut self, inst: &Instruction) -> Result<()> {
        let ty = match (inst.op, inst.operands) {
            (Op::TypeVoid, _) => Type::Void,
            (Op::TypeBool, _) => Type::Bool,
            (Op::TypeInt, &[width @ (8 | 16 | 32 | 64), _]) => Type::Int(width),
            (Op::TypeFloat, &[width @ (16 | 32 | 64)]) => Type::Float(width),
            (Op::TypeVector, &[element, lanes @ (2 | 3 | 4 | 8 | 16)]) => match self.ty(element)? {
                element @ (Type::Bool | Type::Int(_) | Type::Float(_)) => element.times(lanes),
                element => return Err(format!("a vector cannot hold `{element}`")),
            },
            (Op::TypeArray, &[element, length]) => Type::Array(Rc::new(self.ty(element)?), self.number(length)?),
            (Op::TypeStruct, members) => Type::Struct {
                members: members.iter().map(|&member| self.ty(member)).collect::<Result<_>>()?,
                is_packed: self.declared.has(inst.result, Decoration::CPacked),
            },
            (Op::TypeOpaque, _) => Type::structure([]),
            (Op::TypePointer, &[_, pointee]) => {
                Type::Pointer { space: address_space(inst.choice(0, StorageClass::from_u32)?)?, pointee }
            }
            (Op::TypeFunction, _) => Type::Function,
            (Op::TypeImage, &[_, _, depth, arrayed @ (0 | 1), multisampled @ (0 | 1), _, _, ..]) => {
                let access = inst.choice(7, AccessQualifier::from_u32).unwrap_or(AccessQualifier::ReadOnly);
                let traits = [depth, arrayed, multisampled].map(|word| word == 1);
                Type::Image(Image::new(inst.choice(1, Dim::from_u32)?, traits, access)?)
            }
            (Op::TypeSampler, _) => SAMPLER,
            (Op::TypeSampledImage, &[image]) => Type::structure([self.ty(image)?, SAMPLER]),
            (Op::TypeEvent, _) => EVENT,
            (Op::TypeDeviceEvent, _) => DEVICE_EVENT,
            (Op::TypeReserveId, _) => Type::Handle("ReserveId"),
            (Op::TypeQueue, _) => Type::Handle("Queue"),
            (Op::TypePipe, _) => Type::Pipe(inst.choice(0, AccessQualifier::from_u32)?),
            (_, operands) => return Err(format!("the device has no such type with the operands {operands:?}")),
        };
        if !ty.fits(0, &mut 0) {
            return Err(format!("the type is nested more than {MAX_DEPTH} deep, or has over {MAX_PARTS} members"));
        }
        self.types.insert(inst.result, ty);
        Ok(())
    }
}
