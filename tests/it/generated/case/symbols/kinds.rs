//! What a parameter or a result can be.

/// The most that a function does to memory besides its own stack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    None,
    ReadsArguments,
    Reads,
    WritesArguments,
}

#[derive(PartialEq)]
pub(super) struct Kind {
    pub(super) ty: &'static str,
    /// The attributes that caller and callee must agree on.
    pub(super) abi: &'static str,
    /// What is true of any value that `make` gives, and of what `read` does with it.
    pub(super) promises: &'static str,
    /// Computes `%X` from `i32 HASH`. It may use the function's own `ptr %cell`, which has 16 bytes.
    pub(super) make: &'static str,
    /// Computes `i32 %X.n` from `%X`.
    pub(super) read: &'static str,
    pub(super) access: Access,
    /// A constant that a function with no claims on memory may pass instead.
    pub(super) constant: Option<&'static str>,
}

impl Kind {
    const fn passed(self, abi: &'static str) -> Self {
        Kind { abi, ..self }
    }

    const fn or(self, constant: &'static str) -> Self {
        Kind { constant: Some(constant), ..self }
    }

    const fn with(self, access: Access) -> Self {
        Kind { access, ..self }
    }

    pub(super) fn is_by_value(&self) -> bool {
        self.abi.contains("byval")
    }
}

const fn kind(ty: &'static str, promises: &'static str, make: &'static str, read: &'static str) -> Kind {
    Kind { ty, abi: "", promises, make, read, access: Access::None, constant: None }
}

const AS_IT_IS: &str = "%X.n = xor i32 %X, 5";
const LOADS: &str = "%X.n = load i32, ptr %X, align 4";
const UPDATES: &str = "%X.n = load i32, ptr %X, align 4\nstore i32 HASH, ptr %X, align 4";
const READ_ONLY: &str = "<?nonnull dereferenceable(4) ?><?align 4 ?><?nocapture ?><?readonly ?>";

#[rustfmt::skip]
pub(super) const VALUES: &[Kind] = &[
    kind("i32", "<?noundef ?>", "%X = xor i32 HASH, 9", AS_IT_IS),
    kind("i32", "<?19:range(i32 0, 256) ?>", "%X.low = trunc i32 HASH to i8\n%X = zext i8 %X.low to i32", AS_IT_IS),
    kind("i32", "", "%X = load i32, ptr %cell, align 4<?\nstore i32 HASH, ptr %cell, align 4?>", AS_IT_IS).passed("inreg "),
    kind("i32", "", "%X.p = getelementptr i8, ptr %cell, i64 1\n%X = load i32, ptr %X.p, align 1", AS_IT_IS),
    kind("i1", "<?noundef ?>", "%X = icmp slt i32 HASH, 0", "%X.n = zext i1 %X to i32").passed("zeroext ").or("true"),
    kind("i8", "<?noundef ?><?19:range(i8 -64, 64) ?>", "%X.high = ashr i32 HASH, 25\n%X = trunc i32 %X.high to i8",
        "%X.n = sext i8 %X to i32").passed("signext ").or("-3"),
    kind("i16", "", "%X = trunc i32 HASH to i16", "%X.n = zext i16 %X to i32").passed("zeroext "),
    kind("i16", "<?noundef ?>", "%X = trunc i32 HASH to i16", "%X.n = sext i16 %X to i32").or("-77"),
    kind("i64", "<?noundef ?>", "%X.wide = sext i32 HASH to i64\n%X = mul i64 %X.wide, 81985529216486895",
        "%X.high = lshr i64 %X, 20\n%X.n = trunc i64 %X.high to i32"),
    kind("float", "<?nofpclass(nan inf) ?>", "%X = sitofp i32 HASH to float", "%X.n = bitcast float %X to i32").or("2.5"),
    kind("<2 x i32>", "<?noundef ?>", "%X = insertelement <2 x i32> <i32 3, i32 0>, i32 HASH, i32 1",
        "%X.0 = extractelement <2 x i32> %X, i32 0\n%X.1 = extractelement <2 x i32> %X, i32 1\n%X.n = sub i32 %X.0, %X.1"),
    kind("{ i32, i8 }", "<?noundef ?>", "%X = insertvalue { i32, i8 } { i32 0, i8 -5 }, i32 HASH, 0",
        "%X.0 = extractvalue { i32, i8 } %X, 0\n%X.1 = extractvalue { i32, i8 } %X, 1
         %X.wide = sext i8 %X.1 to i32\n%X.n = sub i32 %X.0, %X.wide").or("{ i32 4, i8 9 }"),
    // Its other fields are poison.
    kind("[2 x { i64, i32 }]", "", "%X = insertvalue [2 x { i64, i32 }] poison, i32 HASH, 1, 1",
        "%X.n = extractvalue [2 x { i64, i32 }] %X, 1, 1"),
];

#[rustfmt::skip]
pub(super) const POINTERS: &[Kind] = &[
    kind("ptr", READ_ONLY, "%X = getelementptr <?inbounds ?>i8, ptr %cell, i64 4", LOADS)
        .with(Access::ReadsArguments).or("getelementptr (i8, ptr @table$, i64 4)"),
    kind("ptr", "<?align 4 ?><?nocapture ?>", "%X = getelementptr i8, ptr %cell, i64 <?4|0?>", UPDATES)
        .with(Access::WritesArguments).or("@zeros$"),
    kind("ptr", READ_ONLY,
        "%X.far = addrspacecast ptr %cell to ptr addrspace(1)\n%X = addrspacecast ptr addrspace(1) %X.far to ptr", LOADS)
        .with(Access::ReadsArguments),
    kind("ptr", "<?noalias ?><?nocapture ?>", "%X = alloca i32, align 4\nstore i32 HASH, ptr %X, align 4", UPDATES)
        .with(Access::WritesArguments),
    kind("ptr", "<?noundef ?>", "%X = getelementptr i8, ptr %cell, i64 4", UPDATES)
        .passed("byval({ i32, i32 }) align 4 ").with(Access::WritesArguments).or("@table$"),
    kind("ptr", "<?noalias ?><?nocapture readonly ?>",
        "%X = alloca [3 x i64], align 16\nstore [3 x i64] [i64 1, i64 2, i64 3], ptr %X, align 16
         store i32 HASH, ptr %X, align 16", "%X.n = load i32, ptr %X, align 16")
        .passed("byval([3 x i64]) align 16 ").with(Access::ReadsArguments),
    kind("{ ptr, i32 }", "", "%X = insertvalue { ptr, i32 } { ptr null, i32 6 }, ptr %cell, 0",
        "%X.p = extractvalue { ptr, i32 } %X, 0\n%X.n = load i32, ptr %X.p, align 4")
        .with(Access::Reads).or("{ ptr @table$, i32 5 }"),
];
