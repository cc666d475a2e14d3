//! Types, as far as we tell them apart.

use super::Value;
use libc::c_uint;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;
use llvm_sys::{LLVMType, LLVMTypeKind};
use std::ptr::NonNull;

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(NonNull<LLVMType>);

pub enum Shape {
    Pointer,
    /// With this many fields.
    Struct(u32),
    Array(Type, u64),
    Vector(Type),
    Integer(u32),
    Other,
}

unsafe extern "C" {
    // LLVM's enum grows between versions, so it is read as a number.
    #[link_name = "LLVMGetTypeKind"]
    safe fn type_kind(of: Type) -> c_uint;
    safe fn shim_member_type(of: Type, index: u32) -> Option<Type>;
}

impl Type {
    pub(super) fn new(raw: LLVMTypeRef) -> Type {
        Type(NonNull::new(raw).expect("LLVM gave a type"))
    }

    pub(super) fn raw(self) -> LLVMTypeRef {
        self.0.as_ptr()
    }

    pub fn shape(self) -> Shape {
        use LLVMTypeKind::*;
        let (kind, raw) = (type_kind(self), self.raw());
        let is = |wanted: LLVMTypeKind| kind == wanted as c_uint;
        // SAFETY: each accessor is called on the kind that it is for.
        unsafe {
            match () {
                _ if is(LLVMPointerTypeKind) => Shape::Pointer,
                _ if is(LLVMIntegerTypeKind) => Shape::Integer(LLVMGetIntTypeWidth(raw)),
                _ if is(LLVMStructTypeKind) => Shape::Struct(LLVMCountStructElementTypes(raw)),
                _ if is(LLVMArrayTypeKind) => {
                    Shape::Array(Type::new(LLVMGetElementType(raw)), LLVMGetArrayLength2(raw))
                }
                _ if is(LLVMVectorTypeKind) || is(LLVMScalableVectorTypeKind) => {
                    Shape::Vector(Type::new(LLVMGetElementType(raw)))
                }
                _ => Shape::Other,
            }
        }
    }

    pub fn is_pointer(self) -> bool {
        type_kind(self) == LLVMTypeKind::LLVMPointerTypeKind as c_uint
    }

    /// The type of a vector's elements, or else this one.
    pub fn lane(self) -> Type {
        if let Shape::Vector(lane) = self.shape() { lane } else { self }
    }

    /// For the type of a number.
    pub fn vector(self, lanes: u32) -> Type {
        assert!(self.bits() > 0 && self.lane() == self && lanes > 0);
        // SAFETY: it is such a type.
        Type::new(unsafe { LLVMVectorType(self.raw(), lanes) })
    }

    pub fn integer_bits(self) -> Option<u32> {
        if let Shape::Integer(bits) = self.shape() { Some(bits) } else { None }
    }

    pub fn is_integer(self, bits: u32) -> bool {
        self.integer_bits() == Some(bits)
    }

    pub fn is_sized(self) -> bool {
        // SAFETY: this takes any type.
        unsafe { LLVMTypeIsSized(self.raw()) != 0 }
    }

    /// The type of a struct's field or an array's element.
    pub fn member(self, index: u32) -> Type {
        shim_member_type(self, index).expect("the type has that member")
    }

    /// For the type of a float, or of a vector of them.
    pub fn real(self, value: f64) -> Value {
        assert!(self.bits() > 0 && self.lane().integer_bits().is_none());
        // SAFETY: it is such a type.
        Value::new(unsafe { LLVMConstReal(self.raw(), value) })
    }

    /// The signature of a function that returns this.
    pub fn of_function(self, parameters: &[Type]) -> Type {
        let mut raw: Vec<_> = parameters.iter().map(|it| it.raw()).collect();
        // SAFETY: the count is the array's.
        Type::new(unsafe { LLVMFunctionType(self.raw(), raw.as_mut_ptr(), raw.len() as c_uint, 0) })
    }

    /// For the type of a value that may be a phi's or a call's operand.
    pub fn null(self) -> Value {
        // SAFETY: every type of such a value has a null.
        Value::new(unsafe { LLVMConstNull(self.raw()) })
    }
}
