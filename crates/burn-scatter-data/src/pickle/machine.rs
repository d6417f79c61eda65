//! The stack machine. Every step consumes input, so time and memory are linear in the file's size.

use super::objects::{Global, Instance, Object, Pickle, Value};
use super::opcode::*;
use crate::error::excerpt;

/// Python writes 1,000 items at a time, so a dict of lists needs about 3,000.
const MAX_STACK: usize = 8192;
const TRUNCATED: &str = "the file ends too early";
const STACK_UNDERFLOW: &str = "an opcode lacks its operands";

impl<'a> Pickle<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, String> {
        let input = match bytes {
            [PROTO, 2, input @ ..] => input,
            [PROTO, protocol, ..] => return Err(format!("it uses pickle protocol {protocol}, not 2")),
            [] => return Err("the file is empty".into()),
            _ => {
                return Err(format!("it is not a protocol 2 pickle: it starts with `{}`", excerpt(bytes)));
            }
        };
        let mut machine = Machine {
            input,
            stack: Vec::new(),
            marks: Vec::new(),
            memo: [None; 256],
            objects: Vec::new(),
            // One byte can ask for an object many times its size. The densest real content, a node
            // with no neighbours, takes five.
            max_objects: 64 + bytes.len() / 5,
        };
        loop {
            let offset = bytes.len() - machine.input.len();
            let step = machine.step().map_err(|cause| format!("at byte {offset}, {cause}"))?;
            if let Some(root) = step {
                return Ok(Self { objects: machine.objects, root });
            }
        }
    }
}

struct Machine<'a> {
    input: &'a [u8],
    stack: Vec<Value>,
    /// The height of the stack at each open `MARK`. Nothing is popped from below the last.
    marks: Vec<usize>,
    /// The slots that `BINGET` can name. Planetoid never reads a higher one back.
    memo: [Option<Value>; 256],
    objects: Vec<Object<'a>>,
    max_objects: usize,
}

impl<'a> Machine<'a> {
    /// Runs one opcode, and returns the root after the last.
    fn step(&mut self) -> Result<Option<Value>, String> {
        match self.byte()? {
            NONE => self.stack.push(Value::None),
            NEWTRUE => self.stack.push(Value::Bool(true)),
            NEWFALSE => self.stack.push(Value::Bool(false)),
            opcode @ (BININT1 | BININT2 | BININT) => {
                let int = match opcode {
                    BININT1 => self.byte()?.into(),
                    BININT2 => u16::from_le_bytes(self.operand()?).into(),
                    _ => i32::from_le_bytes(self.operand()?),
                };
                self.stack.push(Value::Int(int));
            }
            SHORT_BINSTRING => {
                let length = self.byte()?;
                self.push_string(length.into())?;
            }
            BINSTRING => {
                let length = u32::from_le_bytes(self.operand()?);
                self.push_string(length as usize)?;
            }
            GLOBAL => {
                let global = Global::named(self.line()?, self.line()?)?;
                self.stack.push(Value::Global(global));
            }
            MARK => self.marks.push(self.stack.len()),
            EMPTY_LIST => self.push_object(Object::List(Vec::new()))?,
            EMPTY_DICT => self.push_object(Object::Dict(Vec::new()))?,
            EMPTY_TUPLE => self.make_tuple(0)?,
            TUPLE1 => self.make_tuple(1)?,
            TUPLE2 => self.make_tuple(2)?,
            TUPLE3 => self.make_tuple(3)?,
            TUPLE => self.close_mark().and_then(|count| self.make_tuple(count))?,
            APPEND => self.append(1)?,
            APPENDS => self.close_mark().and_then(|count| self.append(count))?,
            SETITEM => self.set_items(2)?,
            SETITEMS => self.close_mark().and_then(|count| self.set_items(count))?,
            REDUCE | NEWOBJ => self.record_call()?,
            BUILD => self.set_state()?,
            BINPUT => {
                let slot = self.byte()?;
                self.remember(slot.into())?;
            }
            LONG_BINPUT => {
                let slot = u32::from_le_bytes(self.operand()?);
                self.remember(slot as usize)?;
            }
            BINGET => self.recall()?,
            STOP => return self.finish().map(Some),
            opcode => return Err(format!("the opcode {opcode:#04x} is not supported")),
        }
        if self.stack.len() + self.marks.len() > MAX_STACK {
            return Err(format!("the stack grows past {MAX_STACK} items"));
        }
        Ok(None)
    }

    fn operand<const N: usize>(&mut self) -> Result<[u8; N], String> {
        let (operand, rest) = self.input.split_first_chunk().ok_or(TRUNCATED)?;
        self.input = rest;
        Ok(*operand)
    }

    fn byte(&mut self) -> Result<u8, String> {
        self.operand().map(|[byte]| byte)
    }

    fn line(&mut self) -> Result<&'a [u8], String> {
        let end = self.input.iter().position(|&byte| byte == b'\n').ok_or(TRUNCATED)?;
        let line = &self.input[..end];
        self.input = &self.input[end + 1..];
        Ok(line)
    }

    fn push_string(&mut self, length: usize) -> Result<(), String> {
        let string =
            self.input.split_off(..length).ok_or_else(|| format!("{TRUNCATED} for a string of {length} bytes"))?;
        self.push_object(Object::Bytes(string))
    }

    fn push_object(&mut self, object: Object<'a>) -> Result<(), String> {
        if self.objects.len() == self.max_objects {
            return Err("there are too many objects for a file of this size".into());
        }
        self.stack.push(Value::Object(self.objects.len() as u32));
        self.objects.push(object);
        Ok(())
    }

    /// Where the top `count` items start.
    fn start_of_top(&self, count: usize) -> Result<usize, String> {
        let floor = self.marks.last().copied().unwrap_or(0);
        let start = self.stack.len().checked_sub(count);
        Ok(start.filter(|&start| start >= floor).ok_or(STACK_UNDERFLOW)?)
    }

    fn top(&self) -> Result<Value, String> {
        Ok(self.stack[self.start_of_top(1)?])
    }

    fn top_object(&mut self) -> Result<Option<&mut Object<'a>>, String> {
        Ok(match self.top()? {
            Value::Object(index) => self.objects.get_mut(index as usize),
            _ => None,
        })
    }

    fn pop(&mut self) -> Result<Value, String> {
        Ok(self.stack.remove(self.start_of_top(1)?))
    }

    fn pop_many(&mut self, count: usize) -> Result<Vec<Value>, String> {
        Ok(self.stack.drain(self.start_of_top(count)?..).collect())
    }

    /// Returns the number of items pushed since the mark.
    fn close_mark(&mut self) -> Result<usize, String> {
        let mark = self.marks.pop().ok_or("an opcode lacks its mark")?;
        Ok(self.stack.len() - mark)
    }

    fn make_tuple(&mut self, count: usize) -> Result<(), String> {
        let items = self.pop_many(count)?;
        self.push_object(Object::Tuple(items))
    }

    fn append(&mut self, count: usize) -> Result<(), String> {
        let items = self.pop_many(count)?;
        let Some(Object::List(list)) = self.top_object()? else {
            return Err("items are appended to something other than a list".into());
        };
        list.extend(items);
        Ok(())
    }

    fn set_items(&mut self, count: usize) -> Result<(), String> {
        let items = self.pop_many(count)?;
        let (pairs, []) = items.as_chunks::<2>() else {
            return Err("a dict key has no value".into());
        };
        let Some(Object::Dict(dict)) = self.top_object()? else {
            return Err("keys are set on something other than a dict".into());
        };
        dict.extend(pairs);
        Ok(())
    }

    fn record_call(&mut self) -> Result<(), String> {
        let arguments = self.pop()?;
        let object = match self.pop()? {
            Value::Global(Global::DefaultDict) => Object::Dict(Vec::new()),
            Value::Global(constructor) => Object::Instance(Instance { constructor, arguments, state: Value::None }),
            _ => return Err("something other than a global is called".into()),
        };
        self.push_object(object)
    }

    fn set_state(&mut self) -> Result<(), String> {
        let state = self.pop()?;
        let Some(Object::Instance(instance)) = self.top_object()? else {
            return Err("state is set on something other than an instance".into());
        };
        instance.state = state;
        Ok(())
    }

    fn remember(&mut self, slot: usize) -> Result<(), String> {
        let value = self.top()?;
        if let Some(slot) = self.memo.get_mut(slot) {
            *slot = Some(value);
        }
        Ok(())
    }

    fn recall(&mut self) -> Result<(), String> {
        let slot = self.byte()?;
        let value = self.memo[usize::from(slot)].ok_or_else(|| format!("memo slot {slot} is empty"))?;
        self.stack.push(value);
        // One long list under every key would make a graph quadratic in the file's size.
        match self.top_object()? {
            Some(Object::List(_) | Object::Dict(_)) => Err("a list or dict is used twice".into()),
            _ => Ok(()),
        }
    }

    fn finish(&mut self) -> Result<Value, String> {
        let root = self.pop()?;
        if !self.stack.is_empty() || !self.marks.is_empty() {
            return Err("the pickle stops with unfinished objects".into());
        }
        if !self.input.is_empty() {
            return Err("the pickle stops before the end of the file".into());
        }
        Ok(root)
    }
}
