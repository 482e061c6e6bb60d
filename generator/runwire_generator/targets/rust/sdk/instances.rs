//! The instances of one run. They lie in one vector, and refer to each other by their places.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use super::description::Level;
use super::hashing::QuickMap;
use super::keys::{Key, PackedKey};
use super::scalar::Scalar;

pub type Id = u32;

/// Of the first so many scopes, one that has no key is found without a search.
const DIRECT_SCOPES: usize = 8;

/// The joined parts of an instance.
#[derive(Clone, Default)]
pub enum Joined {
    #[default]
    Nothing,
    /// The text, and the number of its characters.
    Text(String, usize),
    TooLong,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    #[default]
    New,
    Listed,
    Removed,
    /// It was removed, but a child still refers to it.
    Lingering,
}

/// One thing that has begun, such as the block with the index 2.
#[derive(Clone, Default)]
pub struct Instance {
    pub scope: usize,
    pub parent: Option<Id>,
    /// That of its opening event.
    pub position: u64,
    pub state: usize,
    /// The level of its most severe finding. Only a more severe one is still reported.
    pub silence: Level,
    /// Its opening event was not seen.
    pub is_guessed: bool,
    /// The opener's value for each `match`.
    pub values: Vec<Scalar<'static>>,
    pub joined: Joined,
    /// The next older open instance with this key.
    pub below: Option<Id>,
    /// By scope, the number that its next child must have.
    pub numbers: BTreeMap<usize, i128>,
    /// None if it is found without a search.
    key: Option<PackedKey>,
    status: Status,
    youngest_child: Option<Id>,
    older_sibling: Option<Id>,
    younger_sibling: Option<Id>,
    /// The next in the list of removed places, or of free ones.
    next_unused: Option<Id>,
}

impl Instance {
    pub fn has_children(&self) -> bool {
        self.youngest_child.is_some()
    }

    /// Whether its end leaves anything to check.
    pub fn holds_anything(&self) -> bool {
        self.has_children() || !matches!(self.joined, Joined::Nothing)
    }
}

#[derive(Clone, Default)]
pub struct Instances {
    places: Vec<Instance>,
    /// By key, the newest.
    newest: QuickMap<PackedKey, Id>,
    direct: [Option<Id>; DIRECT_SCOPES],
    /// Places that the event at hand may still look at. They are free after it.
    removed: Option<Id>,
    free: Option<Id>,
    count: usize,
}

impl Instances {
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn newest(&self, key: Key) -> Option<Id> {
        if is_direct(key) {
            return self.direct[key.scope];
        }
        if self.newest.is_empty() {
            return None;
        }
        self.newest.get(&key.packed()).copied()
    }

    /// Makes an instance, which must then be given to `insert` or `remove`.
    pub fn create(&mut self, key: Key, parent: Option<Id>, position: u64) -> Id {
        let instance = Instance {
            scope: key.scope,
            parent,
            position,
            key: (!is_direct(key)).then(|| key.packed()),
            ..Instance::default()
        };
        if let Some(id) = self.free {
            self.free = std::mem::replace(&mut self[id], instance).next_unused;
            return id;
        }
        self.places.push(instance);
        self.places.len() as Id - 1
    }

    /// Puts an instance on top of any other with its key, and among the children of its parent.
    pub fn insert(&mut self, id: Id) {
        self[id].below = self.replace_newest(id, Some(id));
        self[id].status = Status::Listed;
        self.count += 1;
        if let Some(parent) = self[id].parent {
            self[id].older_sibling = self[parent].youngest_child.replace(id);
            if let Some(older) = self[id].older_sibling {
                self[older].younger_sibling = Some(id);
            }
        }
    }

    pub fn remove(&mut self, id: Id) {
        match self[id].status {
            Status::Removed | Status::Lingering => return,
            Status::New => {}
            Status::Listed => {
                self.unstack(id);
                self.leave_parent(id);
                self.count -= 1;
            }
        }
        self.retire(id);
    }

    /// Lets the instance below the newest take its place.
    pub fn raise(&mut self, older: Id, newest: Id) {
        self[newest].below = self[older].below.replace(newest);
        self.replace_newest(older, Some(older));
    }

    /// Frees the places of removed instances. No `Id` of one may be held across this.
    #[inline]
    pub fn recycle(&mut self) {
        while let Some(id) = self.removed {
            self.removed = self[id].next_unused;
            if self[id].has_children() {
                self[id].status = Status::Lingering;
            } else {
                self[id].next_unused = self.free.replace(id);
            }
        }
    }

    /// Oldest first.
    pub fn children(&self, id: Id) -> Vec<Id> {
        let older = |&child: &Id| self[child].older_sibling;
        let mut children = Vec::from_iter(std::iter::successors(self[id].youngest_child, older));
        children.reverse();
        children
    }

    pub fn youngest_child(&self, id: Id) -> Option<Id> {
        self[id].youngest_child
    }

    /// The instances that have no parent, oldest first.
    pub fn outermost(&self) -> Vec<Id> {
        let is_outermost =
            |&id: &Id| self[id].status == Status::Listed && self[id].parent.is_none();
        let mut found = Vec::from_iter((0..self.places.len() as Id).filter(is_outermost));
        found.sort_by_key(|&id| self[id].position);
        found
    }

    /// Sets the newest instance with the key of `id`, and returns the one that was.
    fn replace_newest(&mut self, id: Id, new: Option<Id>) -> Option<Id> {
        let instance = &self.places[id as usize];
        match (&instance.key, new) {
            (None, _) => std::mem::replace(&mut self.direct[instance.scope], new),
            (Some(key), Some(new)) => self.newest.insert(*key, new),
            (Some(key), None) => self.newest.remove(key),
        }
    }

    fn retire(&mut self, id: Id) {
        self[id].status = Status::Removed;
        self[id].next_unused = self.removed.replace(id);
    }

    fn unstack(&mut self, id: Id) {
        let below = self[id].below;
        let newest = self.replace_newest(id, below);
        if newest != Some(id) {
            self.replace_newest(id, newest);
            let mut stack = std::iter::successors(newest, |&each| self[each].below);
            if let Some(above) = stack.find(|&each| self[each].below == Some(id)) {
                self[above].below = below;
            }
        }
    }

    fn leave_parent(&mut self, id: Id) {
        let Some(parent) = self[id].parent else {
            return;
        };
        let (older, younger) = (self[id].older_sibling, self[id].younger_sibling);
        if let Some(older) = older {
            self[older].younger_sibling = younger;
        }
        match younger {
            Some(younger) => self[younger].older_sibling = older,
            None => self[parent].youngest_child = older,
        }
        if self[parent].status == Status::Lingering {
            self.retire(parent);
        }
    }
}

fn is_direct(key: Key) -> bool {
    key.parts.is_empty() && key.scope < DIRECT_SCOPES
}

impl Index<Id> for Instances {
    type Output = Instance;

    #[inline]
    fn index(&self, id: Id) -> &Instance {
        &self.places[id as usize]
    }
}

impl IndexMut<Id> for Instances {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut Instance {
        &mut self.places[id as usize]
    }
}
