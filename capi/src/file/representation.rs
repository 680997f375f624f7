//! Data representations: how values in memory become bytes in a file.

use parking_lot::Mutex;
use rankwise::Layout;

use crate::abi::callback::{ConversionFunction, Datarep_extent_function};
use crate::abi::{self, *};
use crate::buffer::{Data, packed, unpack};
use crate::datatype::pack::{pack_external, unpack_external};
use crate::datatype::rebuild::rebuild_layout;
use crate::errors::{Outcome, fail};
use crate::handle::Handle;
use crate::pointer::{Address, Ptr};

#[derive(Clone, Copy)]
pub enum Representation {
    Native,
    /// The same as `Native`, under the name that the program used.
    Internal,
    External32,
    Registered(&'static Registered),
}

/// Converts all of a buffer, of so many basic elements, to or from the bytes at an address.
type Converter = Box<dyn Fn(Data, usize, Address) -> Outcome + Send + Sync>;

/// A representation of the program's own. Without a converter, the bytes are those in memory.
pub struct Registered {
    name: Vec<u8>,
    decoder: Option<Converter>,
    encoder: Option<Converter>,
    get_extent: Datarep_extent_function,
    state: Address,
}

static REGISTERED: Mutex<Vec<&'static Registered>> = Mutex::new(Vec::new());

fn check_conversion(name: &str, code: i32) -> Outcome {
    match code {
        SUCCESS => Ok(()),
        _ => {
            Err(fail!(ERR_CONVERSION, "the data representation's {name} function returned {code}"))
        }
    }
}

pub fn register_datarep<Count: TryFrom<usize> + 'static>(
    name: Ptr<u8>,
    read_function: Option<ConversionFunction<Count>>,
    write_function: Option<ConversionFunction<Count>>,
    get_extent: Option<Datarep_extent_function>,
    state: Address,
) -> Outcome {
    let wrap = |function: ConversionFunction<Count>| -> Converter {
        Box::new(move |data, count, bytes| {
            let too_many =
                |_| fail!(ERR_CONVERSION, "{count} elements need MPI_Register_datarep_c");
            let count = count.try_into().map_err(too_many)?;
            check_conversion(
                "conversion",
                function(data.address, data.datatype, count, bytes, 0, state),
            )
        })
    };
    let register = || {
        let (name, mut registered) = (name.text()?, REGISTERED.lock());
        let get_extent = get_extent.ok_or_else(|| fail!(ERR_ARG, "the extent function is null"))?;
        if !(1..MAX_DATAREP_STRING as usize).contains(&name.len()) {
            return Err(fail!(
                ERR_ARG,
                "a name has 1 to {} bytes, not {}",
                MAX_DATAREP_STRING - 1,
                name.len()
            ));
        }
        if Representation::find_among(&registered, &name).is_some() {
            return Err(fail!(ERR_DUP_DATAREP, "\"{}\" is defined already", name.escape_ascii()));
        }
        let (decoder, encoder) = (read_function.map(wrap), write_function.map(wrap));
        // MPI has no call that unregisters one.
        registered.push(Box::leak(Box::new(Registered {
            name,
            decoder,
            encoder,
            get_extent,
            state,
        })));
        Ok(())
    };
    register().map_err(|failure| failure.on(FILE_NULL))
}

impl Representation {
    fn find_among(registered: &[&'static Registered], name: &[u8]) -> Option<Representation> {
        use Representation::*;
        let builtin = [Native, Internal, External32]
            .into_iter()
            .find(|it| it.get_name().eq_ignore_ascii_case(name));
        builtin.or_else(|| registered.iter().find(|it| it.name == name).map(|it| Registered(it)))
    }

    pub fn find(name: &[u8]) -> Outcome<Representation> {
        let unknown = || {
            fail!(ERR_UNSUPPORTED_DATAREP, "\"{}\" is no data representation", name.escape_ascii())
        };
        Representation::find_among(&REGISTERED.lock(), name).ok_or_else(unknown)
    }

    pub fn get_name(self) -> &'static [u8] {
        match self {
            Representation::Native => b"native",
            Representation::Internal => b"internal",
            Representation::External32 => b"external32",
            Representation::Registered(registered) => &registered.name,
        }
    }

    pub fn is_native(self) -> bool {
        matches!(self, Representation::Native | Representation::Internal)
    }

    /// Where the bytes of `datatype` lie in a file.
    pub fn get_layout(self, datatype: abi::Datatype) -> Outcome<Layout> {
        match self {
            Representation::Native | Representation::Internal => Ok(datatype.get()?.layout.clone()),
            Representation::External32 => rebuild_layout(datatype, |basic| self.get_size(basic)),
            Representation::Registered(Registered { get_extent, state, .. }) => {
                rebuild_layout(datatype, |basic| {
                    let mut extent = 0;
                    check_conversion("extent", get_extent(basic, &mut extent, *state))?;
                    extent
                        .try_into()
                        .map_err(|_| fail!(ERR_CONVERSION, "the extent function gave {extent}"))
                })
            }
        }
    }

    /// The bytes of one `datatype` in a file, without gaps.
    pub fn get_size(self, datatype: abi::Datatype) -> Outcome<usize> {
        let object = datatype.get()?;
        Ok(match self {
            Representation::Native | Representation::Internal => object.size,
            Representation::External32 => object.makeup.external(object.size),
            Representation::Registered(_) => self.get_layout(datatype)?.size(),
        })
    }

    /// Fills `bytes`, which has the size of `data` in a file.
    pub fn encode(self, data: Data, bytes: &mut [u8]) -> Outcome {
        let (address, len, position) =
            (Ptr::to(bytes.as_mut_ptr()).cast(), bytes.len() as i64, &mut 0_i64);
        match self {
            Representation::External32 => {
                pack_external(get_external32_name(), data, address, len, Ptr::lent(position).into())
            }
            Representation::Registered(Registered { encoder: Some(encode), .. }) => {
                encode(data, count_elements(data)?, address)
            }
            _ => {
                check_unconverted(data, bytes)?;
                bytes.copy_from_slice(&packed(&data.buffer()?)?);
                Ok(())
            }
        }
    }

    /// The inverse of [`encode`](Self::encode).
    pub fn decode(self, bytes: &mut [u8], data: Data) -> Outcome {
        let (address, len, position) =
            (Ptr::to(bytes.as_mut_ptr()).cast(), bytes.len() as i64, &mut 0_i64);
        match self {
            Representation::External32 => unpack_external(
                get_external32_name(),
                address,
                len,
                Ptr::lent(position).into(),
                data,
            ),
            Representation::Registered(Registered { decoder: Some(decode), .. }) => {
                decode(data, count_elements(data)?, address)
            }
            _ => check_unconverted(data, bytes).and_then(|()| unpack(bytes, &data.buffer()?)),
        }
    }
}

fn get_external32_name() -> Ptr<u8> {
    Ptr::to(c"external32".as_ptr()).cast()
}

fn count_elements(data: Data) -> Outcome<usize> {
    Ok(data
        .datatype
        .get()?
        .makeup
        .elements_in(data.bytes()?)
        .expect("whole datatypes have whole elements"))
}

fn check_unconverted(data: Data, bytes: &[u8]) -> Outcome {
    match (data.bytes()?, bytes.len()) {
        (native, stored) if native == stored => Ok(()),
        (native, stored) => Err(fail!(
            ERR_CONVERSION,
            "{native} bytes are {stored} in the file, but there is no conversion function"
        )),
    }
}
