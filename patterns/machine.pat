# Repairs Machine IR whose successor lists disagree with its branches.

level machine
stage machine

# Instruction selection empties a block that has no predecessor, but keeps its successor list.
# Error: MBB has unexpected successors
# https://github.com/llvm/llvm-project/pull/133907
rule dead_block: block(^b) where !selected && !reachable(^b) => erase

# GlobalISel once translated `callbr` without the branch to its default block.
# Error: MBB has unexpected successors
# https://github.com/llvm/llvm-project/pull/133907
rule missing_branch: edge[lost](^b, ^next)
  where falls_through(^b) && count(edge[lost](^b, _)) == 1 && count(edge[fallthrough](^b, _)) == 0
  => br ^next

illegal lost_edge: edge[lost] "no branch leads to a successor of this block, and its condition is lost"
