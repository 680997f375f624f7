//! Datatypes: a layout, and what C can ask about it besides.

pub mod array;
pub mod construct;
mod makeup;
pub mod named;
pub mod pack;
pub mod rebuild;
pub mod recipe;

use std::ptr::null_mut;
use std::sync::Arc;

use parking_lot::Mutex;
use rankwise::Layout;
use rankwise::datatype::{ElementKind, Primitive, RawBuffer};

use crate::abi;
use crate::attribute::Attributes;
use crate::errors::{Failure, Outcome, fail};
use crate::handle::{Handle, table_of};
use crate::pointer::{Numbers, Ptr};
use makeup::Makeup;
use recipe::Recipe;

pub struct Datatype {
    pub layout: Layout,
    /// The layout's size, which is one load away here.
    pub size: usize,
    /// Its primitive, if any number of copies are one run of that from the buffer's address on.
    pub dense: Option<Primitive>,
    /// What the predefined operators see in it.
    pub operand: Option<ElementKind>,
    pub makeup: Arc<Makeup>,
    recipe: Arc<Recipe>,
    name: Mutex<Vec<u8>>,
    pub attributes: Attributes,
}

impl Handle for abi::Datatype {
    table_of!(Datatype);

    #[inline(always)]
    fn predefined(self) -> Option<&'static Datatype> {
        named::find(self)
    }
}

impl Datatype {
    fn new(
        layout: Layout,
        operand: Option<ElementKind>,
        makeup: Arc<Makeup>,
        recipe: Arc<Recipe>,
    ) -> Datatype {
        let size = layout.size();
        let tiles = layout.extent() == size as isize && layout.true_lb() == 0;
        let is_one_run =
            RawBuffer::new(null_mut(), 1, &layout).is_ok_and(|one| one.primitive().is_some());
        let (dense, name) = (layout.uniform().filter(|_| tiles && is_one_run), Mutex::default());
        Datatype {
            layout,
            size,
            dense,
            operand,
            makeup,
            recipe,
            name,
            attributes: Attributes::new(),
        }
    }

    /// A datatype whose elements are copies of this one's, placed by `layout`.
    fn arranged(&self, layout: Layout, recipe: impl Into<Arc<Recipe>>) -> Datatype {
        Datatype::new(layout, self.operand, self.makeup.clone(), recipe.into())
    }

    #[inline]
    pub fn extent(&self) -> isize {
        self.layout.extent()
    }

    /// The packed bytes of `count` copies.
    #[inline(always)]
    pub fn bytes(&self, count: usize) -> Outcome<usize> {
        let bytes = count.checked_mul(self.size).filter(|&bytes| bytes <= isize::MAX as usize);
        bytes.ok_or_else(|| self.too_many(count))
    }

    #[cold]
    fn too_many(&self, count: usize) -> Failure {
        fail!(ERR_COUNT, "{count} x {} is more than memory holds", self.label())
    }

    /// What messages call it.
    pub fn label(&self) -> String {
        match &self.name.lock()[..] {
            [] => format!("a datatype of {}", self.layout.signature().describe(self.size)),
            name => String::from_utf8_lossy(name).into(),
        }
    }
}

/// A layout is ready as soon as it is made.
pub fn type_commit(datatype: Ptr<abi::Datatype>) -> Outcome {
    datatype.read()?.get().map(drop)
}

pub fn type_free(datatype: Ptr<abi::Datatype>) -> Outcome {
    let handle = datatype.read()?;
    let object = handle.freeable()?;
    if object.recipe.is_predefined() {
        return Err(fail!(ERR_TYPE, "the datatype is predefined"));
    }
    object.attributes.clear(handle.into())?;
    Handle::free(datatype)
}

pub fn type_size(datatype: abi::Datatype, size: Numbers) -> Outcome {
    size.write(datatype.get()?.size as i64)
}

pub fn type_get_extent(datatype: abi::Datatype, lb: Ptr<i64>, extent: Ptr<i64>) -> Outcome {
    type_lb(datatype, lb).and_then(|()| type_extent(datatype, extent))
}

pub fn type_get_true_extent(datatype: abi::Datatype, lb: Ptr<i64>, extent: Ptr<i64>) -> Outcome {
    let layout = &datatype.get()?.layout;
    lb.write(layout.true_lb() as i64)?;
    extent.write(layout.true_extent() as i64)
}

pub fn type_extent(datatype: abi::Datatype, extent: Ptr<i64>) -> Outcome {
    extent.write(datatype.get()?.extent() as i64)
}

pub fn type_lb(datatype: abi::Datatype, lb: Ptr<i64>) -> Outcome {
    lb.write(datatype.get()?.layout.lb() as i64)
}

pub fn type_ub(datatype: abi::Datatype, ub: Ptr<i64>) -> Outcome {
    let layout = &datatype.get()?.layout;
    ub.write((layout.lb() + layout.extent()) as i64)
}

pub fn type_get_name(datatype: abi::Datatype, name: Ptr<u8>, length: Ptr<i32>) -> Outcome {
    let text = match datatype {
        abi::DATATYPE_NULL => "MPI_DATATYPE_NULL".into(),
        _ => datatype.get()?.name.lock().clone(),
    };
    length.write(name.write_text(&text, abi::MAX_OBJECT_NAME)?)
}

pub fn type_set_name(datatype: abi::Datatype, name: Ptr<u8>) -> Outcome {
    *datatype.get()?.name.lock() = name.text()?;
    Ok(())
}
