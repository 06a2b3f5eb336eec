//! Types, from LLVM and back.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::CStr;

use dsl::{Float, MetadataOperand, Type, TypeKind};
use engine::ir::{Module, Signature, TypeId};
use inkwell::llvm_sys::LLVMTypeKind::*;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMMetadataRef, LLVMTypeRef};
use rustc_hash::FxHashMap;

use super::live::LiveModule;
use super::type_handle::TypeHandle;

pub(super) struct Types {
    context: LLVMContextRef,
    read: RefCell<FxHashMap<TypeHandle, Type>>,
    exported: RefCell<FxHashMap<Type, TypeHandle>>,
    imported: FxHashMap<TypeHandle, TypeId>,
}

impl Types {
    pub(super) fn new(module: LiveModule<'_>) -> Self {
        Types {
            context: module.context(),
            read: RefCell::default(),
            exported: RefCell::default(),
            imported: FxHashMap::default(),
        }
    }

    pub(super) fn import(&mut self, module: &mut Module, raw: TypeHandle) -> TypeId {
        if let Some(&known) = self.imported.get(&raw) {
            return known;
        }
        let id = module.intern_type(&self.read(raw));
        self.imported.insert(raw, id);
        id
    }

    pub(super) fn read(&self, raw: TypeHandle) -> Type {
        if let Some(known) = self.read.borrow().get(&raw) {
            return known.clone();
        }
        let ty = Type::from(self.kind(raw.raw()));
        self.read.borrow_mut().insert(raw, ty.clone());
        self.exported.borrow_mut().insert(ty.clone(), raw);
        ty
    }

    fn kind(&self, raw: LLVMTypeRef) -> TypeKind {
        let serial = self.read.borrow().len();
        // SAFETY: a type lives as long as its context, and each accessor is used on its own kind.
        unsafe {
            let part = |raw| self.read(TypeHandle::new(raw));
            match LLVMGetTypeKind(raw) {
                LLVMVoidTypeKind => TypeKind::Void,
                LLVMLabelTypeKind => TypeKind::Label,
                LLVMIntegerTypeKind => TypeKind::Int(LLVMGetIntTypeWidth(raw)),
                LLVMHalfTypeKind => TypeKind::Float(Float::Half),
                LLVMBFloatTypeKind => TypeKind::Float(Float::BFloat),
                LLVMFloatTypeKind => TypeKind::Float(Float::Single),
                LLVMDoubleTypeKind => TypeKind::Float(Float::Double),
                LLVMX86_FP80TypeKind => TypeKind::Float(Float::X87),
                LLVMFP128TypeKind => TypeKind::Float(Float::Quad),
                LLVMPPC_FP128TypeKind => TypeKind::Float(Float::DoubleDouble),
                LLVMPointerTypeKind => TypeKind::Ptr(LLVMGetPointerAddressSpace(raw)),
                kind @ (LLVMVectorTypeKind | LLVMScalableVectorTypeKind) => TypeKind::Vector {
                    lanes: LLVMGetVectorSize(raw),
                    scalable: kind == LLVMScalableVectorTypeKind,
                    element: part(LLVMGetElementType(raw)),
                },
                LLVMArrayTypeKind => {
                    TypeKind::Array { len: LLVMGetArrayLength2(raw), element: part(LLVMGetElementType(raw)) }
                }
                LLVMStructTypeKind if LLVMIsOpaqueStruct(raw) == 0 => {
                    // Two structs that are neither literal nor named still differ.
                    let name = (LLVMIsLiteralStruct(raw) == 0).then(|| match LLVMGetStructName(raw) {
                        name if name.is_null() => format!("<unnamed {serial}>").into(),
                        name => CStr::from_ptr(name).to_string_lossy().into(),
                    });
                    let fields = (0..LLVMCountStructElementTypes(raw))
                        .map(|at| part(LLVMStructGetTypeAtIndex(raw, at)));
                    TypeKind::Struct { name, packed: LLVMIsPackedStruct(raw) != 0, fields: fields.collect() }
                }
                _ => {
                    let printed = LLVMPrintTypeToString(raw);
                    let name = CStr::from_ptr(printed).to_string_lossy().into();
                    LLVMDisposeMessage(printed);
                    TypeKind::Other(name)
                }
            }
        }
    }

    pub(super) fn import_signature(&mut self, module: &mut Module, ty: TypeHandle) -> Signature {
        let raw = ty.raw();
        // SAFETY: it is the type of a function, and there is room for each parameter.
        unsafe {
            let mut import = |raw| self.import(module, TypeHandle::new(raw));
            let mut parameters = vec![LLVMTypeRef::default(); LLVMCountParamTypes(raw) as usize];
            LLVMGetParamTypes(raw, parameters.as_mut_ptr());
            Signature {
                result: import(LLVMGetReturnType(raw)),
                parameters: parameters.into_iter().map(import).collect(),
                variadic: LLVMIsFunctionVarArg(raw) != 0,
            }
        }
    }

    pub(super) fn export(&self, ty: &Type) -> TypeHandle {
        if let Some(&known) = self.exported.borrow().get(ty) {
            return known;
        }
        let (context, part) = (self.context, |ty| self.export(ty).raw());
        // SAFETY: the context is live.
        let raw = unsafe {
            TypeHandle::new(match ty.kind() {
                TypeKind::Void => LLVMVoidTypeInContext(context),
                TypeKind::Label => LLVMLabelTypeInContext(context),
                TypeKind::Int(bits) => LLVMIntTypeInContext(context, *bits),
                TypeKind::Float(Float::Half) => LLVMHalfTypeInContext(context),
                TypeKind::Float(Float::BFloat) => LLVMBFloatTypeInContext(context),
                TypeKind::Float(Float::Single) => LLVMFloatTypeInContext(context),
                TypeKind::Float(Float::Double) => LLVMDoubleTypeInContext(context),
                TypeKind::Float(Float::X87) => LLVMX86FP80TypeInContext(context),
                TypeKind::Float(Float::Quad) => LLVMFP128TypeInContext(context),
                TypeKind::Float(Float::DoubleDouble) => LLVMPPCFP128TypeInContext(context),
                TypeKind::Ptr(space) => LLVMPointerTypeInContext(context, *space),
                TypeKind::Vector { lanes, scalable: false, element } => LLVMVectorType(part(element), *lanes),
                TypeKind::Vector { lanes, element, .. } => LLVMScalableVectorType(part(element), *lanes),
                TypeKind::Array { len, element } => LLVMArrayType2(part(element), *len),
                TypeKind::Struct { packed, fields, .. } => {
                    let mut fields: Vec<_> = fields.iter().map(part).collect();
                    LLVMStructTypeInContext(
                        context,
                        fields.as_mut_ptr(),
                        fields.len() as u32,
                        (*packed).into(),
                    )
                }
                // Any other that a rule cannot spell comes from the module, and so is known.
                TypeKind::Other(name) => match &**name {
                    "metadata" => LLVMMetadataTypeInContext(context),
                    "x86_amx" => LLVMX86AMXTypeInContext(context),
                    _ => LLVMTokenTypeInContext(context),
                },
            })
        };
        self.exported.borrow_mut().insert(ty.clone(), raw);
        raw
    }

    pub(super) fn export_signature(&self, module: &Module, signature: &Signature) -> TypeHandle {
        let parameters: Vec<_> = signature.parameters.iter().map(|&ty| self.export(&module[ty])).collect();
        self.export(&module[signature.result]).function(&parameters, signature.variadic)
    }

    /// Metadata with these operands.
    pub(super) fn node(&self, operands: &[MetadataOperand]) -> LLVMMetadataRef {
        // SAFETY: all is of this context, and each text and list has the length given.
        unsafe {
            let mut made = Vec::from_iter(operands.iter().map(|operand| match operand {
                MetadataOperand::Text(text) => {
                    LLVMMDStringInContext2(self.context, text.as_ptr().cast(), text.len())
                }
                MetadataOperand::Constant(ty, bits) => {
                    LLVMValueAsMetadata(self.export(ty).number(bits).raw())
                }
                MetadataOperand::Node(inner) => self.node(inner),
            }));
            LLVMMDNodeInContext2(self.context, made.as_mut_ptr(), made.len())
        }
    }
}
