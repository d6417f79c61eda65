//! Writes test files with the opcodes, and in the order, of Python 2's `cPickle`.

use std::collections::HashMap;

use super::opcode::*;

pub fn csr(shape: [i32; 2], indptr: &[i32], indices: &[i32], data: &[f32]) -> Vec<u8> {
    let mut out = Writer::default();
    out.global("scipy.sparse.csr\ncsr_matrix");
    out.raw(&[EMPTY_TUPLE, NEWOBJ]).put();
    out.raw(&[EMPTY_DICT]).put().raw(&[MARK]);
    out.string(b"format").put().string(b"csr");
    out.string(b"_shape").put().ints(&shape).raw(&[TUPLE2]);
    out.string(b"indptr").put().int_array(&[indptr.len() as i32], indptr);
    out.string(b"_cs_matrix__has_sorted_indices").put().raw(&[NEWTRUE]);
    out.string(b"indices").put().int_array(&[indices.len() as i32], indices);
    out.string(b"maxprint").put().ints(&[50]);
    let bytes: Vec<_> = data.iter().flat_map(|value| value.to_le_bytes()).collect();
    out.string(b"data").put().array(&[data.len() as i32], "f4", &bytes);
    out.raw(&[SETITEMS, BUILD]).finish()
}

pub fn int_array(shape: &[i32], values: &[i32]) -> Vec<u8> {
    Writer::default().int_array(shape, values).finish()
}

pub fn dict_of_lists(lists: &[(i32, &[i32])]) -> Vec<u8> {
    let mut out = Writer::default();
    out.global("collections\ndefaultdict").global("__builtin__\nlist");
    out.raw(&[TUPLE1, REDUCE]).put();
    out.batches(lists, [SETITEM, SETITEMS], |out, (key, items)| {
        out.ints(&[*key]).raw(&[EMPTY_LIST]).put();
        out.batches(items, [APPEND, APPENDS], |out, item| {
            out.ints(&[*item]);
        });
    });
    out.finish()
}

#[derive(Default)]
struct Writer {
    body: Vec<u8>,
    last_slot: u32,
    slots: HashMap<&'static str, u8>,
}

impl Writer {
    fn finish(&self) -> Vec<u8> {
        [&[PROTO, 2], &self.body[..], &[STOP]].concat()
    }

    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.body.extend(bytes);
        self
    }

    fn put(&mut self) -> &mut Self {
        self.last_slot += 1;
        let slot = self.last_slot;
        match u8::try_from(slot) {
            Ok(slot) => self.raw(&[BINPUT, slot]),
            Err(_) => self.raw(&[LONG_BINPUT]).raw(&slot.to_le_bytes()),
        }
    }

    /// Recalls the object if it was written before. If not, the caller has to write it.
    fn recall(&mut self, name: &str) -> bool {
        let slot = self.slots.get(name).copied();
        slot.map(|slot| self.raw(&[BINGET, slot])).is_some()
    }

    fn put_as(&mut self, name: &'static str) -> &mut Self {
        self.put();
        self.slots.insert(name, self.last_slot as u8);
        self
    }

    fn global(&mut self, name: &'static str) -> &mut Self {
        if !self.recall(name) {
            self.raw(&[GLOBAL]).raw(name.as_bytes()).raw(b"\n").put_as(name);
        }
        self
    }

    fn ints(&mut self, ints: &[i32]) -> &mut Self {
        for int in ints {
            match int.to_le_bytes() {
                [low, 0, 0, 0] => self.raw(&[BININT1, low]),
                [low, high, 0, 0] => self.raw(&[BININT2, low, high]),
                bytes => self.raw(&[BININT]).raw(&bytes),
            };
        }
        self
    }

    fn string(&mut self, bytes: &[u8]) -> &mut Self {
        match u8::try_from(bytes.len()) {
            Ok(length) => self.raw(&[SHORT_BINSTRING, length]),
            Err(_) => self.raw(&[BINSTRING]).raw(&(bytes.len() as u32).to_le_bytes()),
        };
        self.raw(bytes)
    }

    fn batches<T>(&mut self, items: &[T], [add_one, add_many]: [u8; 2], write: impl Fn(&mut Self, &T)) {
        for batch in items.chunks(1000) {
            if let [item] = batch {
                write(self, item);
                self.raw(&[add_one]);
            } else {
                self.raw(&[MARK]);
                batch.iter().for_each(|item| write(self, item));
                self.raw(&[add_many]);
            }
        }
    }

    fn int_array(&mut self, shape: &[i32], values: &[i32]) -> &mut Self {
        let bytes: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.array(shape, "i4", &bytes)
    }

    fn array(&mut self, shape: &[i32], dtype: &'static str, data: &[u8]) -> &mut Self {
        self.global("numpy.core.multiarray\n_reconstruct").global("numpy\nndarray");
        self.ints(&[0]).raw(&[TUPLE1]).string(b"b").raw(&[TUPLE3, REDUCE]).put();
        self.raw(&[MARK]).ints(&[1]).ints(shape);
        self.raw(&[[TUPLE1, TUPLE2, TUPLE3][shape.len() - 1]]);
        if !self.recall(dtype) {
            self.global("numpy\ndtype").string(dtype.as_bytes());
            self.ints(&[0, 1]).raw(&[TUPLE3, REDUCE]).put_as(dtype);
            self.raw(&[MARK]).ints(&[3]).string(b"<").raw(&[NONE; 3]);
            self.ints(&[-1, -1, 0]).raw(&[TUPLE, BUILD]);
        }
        self.raw(&[NEWFALSE]).string(data).raw(&[TUPLE, BUILD])
    }
}
