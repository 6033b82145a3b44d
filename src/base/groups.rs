//! Items that are joined into groups, two at a time.

pub struct Groups {
    parents: Vec<usize>,
}

impl Groups {
    /// So far, each item is alone.
    pub fn new(items: usize) -> Self {
        Self {
            parents: (0..items).collect(),
        }
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|item| self.first(item));
        self.parents[a.max(b)] = a.min(b);
    }

    /// The lowest item of an item's group.
    pub fn first(&self, mut item: usize) -> usize {
        while self.parents[item] != item {
            item = self.parents[item];
        }
        item
    }
}
