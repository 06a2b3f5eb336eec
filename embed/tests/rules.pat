fact thaws = true

rule thaw: freeze(%x) where thaws => %x
rule halve: ashr(%x, 1) => sdiv(%x, 2)
rule widen: param(%x): i1 => trunc(param(zext(%x): i8))
warn dated: global[name = "old"] "it is old"
warn slow: udiv(_, _) | urem(_, _) "division is slow"
illegal signed: sdiv(_, _) "no signed division"

# One cannot be applied, and two make invalid IR.
rule unknown: xor(%x, 5) => @llvm.frob(%x)
rule broken: or(%x: i32, 5) => zext(@llvm.bswap(trunc(%x): i8))
rule hollow: global[name = "hollow", linkage = external] => global[linkage = available_externally]
