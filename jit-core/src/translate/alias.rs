//! The classes of memory that loads and stores are told apart by.

use ssa_backend::Alias;

/// Memory that does not change while the code is valid.
pub const FIXED: Alias = Alias::NONE;
/// The slots of a frame that the VM owns.
pub const VM_SLOTS: Alias = Alias::class(0);
/// The native stack area, and the place of the root frame's result.
pub const AREA: Alias = Alias::class(1);
/// An array's pointer to its buffer, and that buffer's capacity.
pub const BUFFER: Alias = Alias::class(2);
pub const SIZE: Alias = Alias::class(3);
/// How many arrays share a buffer.
pub const SHARING: Alias = Alias::class(4);
/// A container's element type and read-only state.
pub const TYPING: Alias = Alias::class(5);
pub const ELEMENT_TAG: Alias = Alias::class(6);
pub const ELEMENT: Alias = Alias::class(7);
pub const PACKED: Alias = Alias::class(8);
/// The values that Variants of pooled types point to.
pub const POOL: Alias = Alias::class(9);
/// Which objects are alive, and their classes and scripts.
pub const OBJECTS: Alias = Alias::class(10);
/// The runtime's own flags and words, and the state of the random number generator.
pub const RUNTIME: Alias = Alias::class(11);
/// Static variables and globals.
pub const STATICS: Alias = Alias::class(12);
/// Which keys a dictionary has, and where their values lie.
pub const KEYS: Alias = Alias::class(13);
/// The characters and length of a string. They change only when it grows in place.
pub const TEXT: Alias = Alias::class(14);
/// The part of the stack area that shows arguments to the engine, which never changes them.
pub const ARGUMENTS: Alias = Alias::class(15);

pub const PACKED_ARRAYS: Alias = BUFFER.union(SIZE).union(SHARING).union(PACKED);

/// Members fall into this many groups by index, each with a class for tags, payloads and handles.
const MEMBER_GROUPS: u32 = 16;
const FIRST_MEMBER_CLASS: u32 = 16;

/// What a `while` loop reads afresh each time round, so that it sees a flag that another thread sets.
/// Handles of containers are left out: the VM does not survive a race on those either.
pub const SHARED_FLAGS: Alias = Alias(((1 << (2 * MEMBER_GROUPS)) - 1) << FIRST_MEMBER_CLASS).union(STATICS);

/// The classes of a member's tag, of its payload, and of both when it is read as a container.
pub fn member(index: usize) -> [Alias; 3] {
    [0, 1, 2].map(|part| Alias::class(FIRST_MEMBER_CLASS + part * MEMBER_GROUPS + index as u32 % MEMBER_GROUPS))
}
