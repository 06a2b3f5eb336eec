//! All that an instruction or a function may do besides giving a value.

use smallvec::SmallVec;

bitflags::bitflags! {
    /// What may be done through one pointer.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Access: u8 {
        const READ = 1;
        const WRITE = 1 << 1;
        const CAPTURE = 1 << 2;
        const FREE = 1 << 3;
    }
}

bitflags::bitflags! {
    /// The number of LLVM's `memory` attribute: a bit to read and a bit to write for each kind of memory.
    /// The first two kinds are the same in every version.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Memory: u32 {
        const ARGUMENTS = 0b11;
        const INACCESSIBLE = 0b1100;
        const OTHER = !0b1111;
        const READS = 0x5555_5555;
        const WRITES = 0xaaaa_aaaa;
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Hazards: u8 {
        /// It communicates with other threads.
        const SYNCS = 1;
        const FREES = 1 << 1;
        const UNWINDS = 1 << 2;
        /// It may never finish.
        const STALLS = 1 << 3;
        /// It depends on which threads run it together.
        const CONVERGES = 1 << 4;
        /// It may call back into its caller.
        const RECURSES = 1 << 5;
        /// It may be undefined behaviour, so it must not run where it did not.
        const TRAPS = 1 << 6;
        /// It is a loop that a rule wrote, which may go round for ever without an effect.
        const SPINS = 1 << 7;
    }
}

/// `store volatile i8 0, ptr %p` writes through its second operand, touches inaccessible memory, and syncs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// By operand, or for a function by parameter. Those at the end may be left out.
    pub(crate) pointers: SmallVec<[Access; 8]>,
    /// What it touches otherwise than through those.
    pub(crate) memory: Memory,
    pub(crate) hazards: Hazards,
}

impl Access {
    pub(crate) fn of(memory: Memory) -> Access {
        let mut access = Access::empty();
        access.set(Access::READ, memory.intersects(Memory::READS));
        access.set(Access::WRITE, memory.intersects(Memory::WRITES));
        access
    }

    /// This access to one kind of memory.
    pub(crate) fn to(self, kind: Memory) -> Memory {
        let mut memory = kind;
        if !self.contains(Access::READ) {
            memory -= Memory::READS;
        }
        if !self.contains(Access::WRITE) {
            memory -= Memory::WRITES;
        }
        memory
    }
}

impl Footprint {
    pub(crate) fn through(&self, index: usize) -> Access {
        self.pointers.get(index).copied().unwrap_or_default()
    }

    pub(crate) fn add_access(&mut self, index: usize, access: Access) {
        if access.is_empty() {
            return;
        }
        if self.pointers.len() <= index {
            self.pointers.resize(index + 1, Access::empty());
        }
        self.pointers[index] |= access;
    }

    /// Returns whether this grew.
    pub(crate) fn add(&mut self, other: &Footprint) -> bool {
        let before = self.clone();
        other.pointers.iter().enumerate().for_each(|(index, &access)| self.add_access(index, access));
        self.memory |= other.memory;
        self.hazards |= other.hazards;
        *self != before
    }

    /// With what it touches through its pointers.
    pub(crate) fn all_memory(&self) -> Memory {
        self.memory | self.pointers.iter().copied().collect::<Access>().to(Memory::ARGUMENTS)
    }

    /// Whether what it gives or does depends on where it runs.
    pub(crate) fn depends_on_place(&self) -> bool {
        !self.all_memory().is_empty() || self.hazards.contains(Hazards::CONVERGES)
    }

    pub(crate) fn writes(&self) -> bool {
        self.all_memory().intersects(Memory::WRITES)
    }

    /// Whether doing it twice, or not at all, can be told from doing it once.
    pub(crate) fn has_effect(&self) -> bool {
        self.writes() || self.hazards.intersects(Hazards::UNWINDS | Hazards::STALLS)
    }
}

/// What a call does, if it always returns and its only effect is to write through some arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Behaviour {
    pub(crate) effects: dsl::Effects,
    /// It is a function of its arguments alone, wherever it runs.
    pub(crate) movable: bool,
}
