//! Views and file pointers. C counts offsets in etypes, and `rankwise_io` in bytes.

use std::io::SeekFrom;

use rankwise::{Layout, block_on};
use rankwise_io::FileView;

use super::OpenFile;
use super::representation::Representation;
use crate::abi::{self, *};
use crate::errors::{Outcome, fail};
use crate::handle::{Handle, Held};
use crate::pointer::{Ptr, natural};

pub struct View {
    pub selected: FileView,
    pub representation: Representation,
    /// The bytes of an etype in the file; at least 1.
    pub unit: u64,
    /// The individual file pointer, in bytes.
    pub position: u64,
    displacement: i64,
    etype: Held<abi::Datatype>,
    filetype: Held<abi::Datatype>,
}

impl View {
    pub fn create_default() -> Outcome<View> {
        View::new(0, BYTE, BYTE, Representation::Native)
    }

    fn new(
        displacement: i64,
        etype: abi::Datatype,
        filetype: abi::Datatype,
        representation: Representation,
    ) -> Outcome<View> {
        let (unit, layout) =
            (representation.get_size(etype)?, representation.get_layout(filetype)?);
        if unit == 0 || !layout.size().is_multiple_of(unit) {
            let size = layout.size();
            return Err(fail!(
                ERR_ARG,
                "a filetype of {size} bytes does not consist of etypes of {unit} bytes"
            ));
        }
        let selected = FileView::new(natural("the displacement", displacement)? as u64, &layout)?;
        let (etype, filetype) = (etype.hold()?, filetype.hold()?);
        Ok(View {
            selected,
            representation,
            unit: unit as u64,
            position: 0,
            displacement,
            etype,
            filetype,
        })
    }

    /// Converts etypes to bytes.
    fn scale(&self, offset: i64) -> Outcome<i64> {
        offset
            .checked_mul(self.unit as i64)
            .ok_or_else(|| fail!(ERR_ARG, "the offset {offset} is out of range"))
    }

    pub fn convert_offset(&self, offset: i64) -> Outcome<u64> {
        natural("the offset", offset).and(self.scale(offset)).map(|position| position as u64)
    }

    /// The offset in the file of the byte at `position`.
    fn find_offset(&self, position: u64) -> Outcome<i64> {
        let offset = self.selected.find_offset(position).map(|offset| offset as i64);
        let offset = offset.or((position == 0).then_some(self.displacement));
        offset.ok_or_else(|| fail!(ERR_ARG, "the view has no etype {}", position / self.unit))
    }

    fn parse_target(&self, offset: i64, whence: i32) -> Outcome<SeekFrom> {
        match whence {
            SEEK_SET => self.convert_offset(offset).map(SeekFrom::Start),
            SEEK_CUR => self.scale(offset).map(SeekFrom::Current),
            SEEK_END => self.scale(offset).map(SeekFrom::End),
            _ => Err(fail!(
                ERR_ARG,
                "{whence} is none of MPI_SEEK_SET, MPI_SEEK_CUR and MPI_SEEK_END"
            )),
        }
    }
}

impl OpenFile {
    /// Collective. The view is not locked while other ranks are awaited.
    fn seek_shared(&self, target: SeekFrom) -> Outcome<u64> {
        let (selected, unit) = {
            let view = self.view.lock();
            (view.selected.clone(), view.unit)
        };
        Ok(block_on(self.raw.seek_shared(&selected, target, unit))?)
    }
}

/// MPI's rules for an etype or a filetype, with MPICH's error class.
fn check_displacements(name: &str, layout: &Layout, is_writable: bool) -> Outcome {
    let mut previous = 0..0;
    for (first, len, stride, count) in layout.strips() {
        let (len, last) = (len as isize, first + (count as isize - 1) * stride);
        let problem = if first < 0 {
            "a negative displacement"
        } else if first < previous.start || last < first {
            "decreasing displacements"
        } else if is_writable && (first < previous.end || count > 1 && stride < len) {
            "overlapping blocks, in a file that is open for writing,"
        } else {
            previous = last..last + len;
            continue;
        };
        return Err(fail!(ERR_IO, "the {name} has {problem} at byte {first}"));
    }
    Ok(())
}

pub fn file_set_view(
    file: abi::File,
    displacement: i64,
    etype: abi::Datatype,
    filetype: abi::Datatype,
    representation: Ptr<u8>,
    info: abi::Info,
) -> Outcome {
    let file = file.get()?;
    let current =
        file.is_sequential().then(|| file.seek_shared(SeekFrom::Current(0))).transpose()?;
    let create_view = || {
        let displacement = match (current, displacement) {
            (Some(position), DISPLACEMENT_CURRENT) => file.view.lock().find_offset(position)?,
            (Some(_), _) => {
                return Err(fail!(ERR_ARG, "MPI_MODE_SEQUENTIAL needs MPI_DISPLACEMENT_CURRENT"));
            }
            (None, DISPLACEMENT_CURRENT) => {
                return Err(fail!(ERR_ARG, "MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL"));
            }
            (None, _) => displacement,
        };
        for (name, datatype) in [("etype", etype), ("filetype", filetype)] {
            check_displacements(
                name,
                &datatype.get()?.layout,
                file.access_mode & MODE_RDONLY == 0,
            )?;
        }
        View::new(displacement, etype, filetype, Representation::find(&representation.text()?)?)
    };
    let view = file.share_check(create_view())?;
    file.seek_shared(SeekFrom::Start(0))?;
    *file.view.lock() = view;
    file.apply_hints(info)
}

pub fn file_get_view(
    file: abi::File,
    displacement: Ptr<i64>,
    etype: Ptr<abi::Datatype>,
    filetype: Ptr<abi::Datatype>,
    representation: Ptr<u8>,
) -> Outcome {
    let view = file.get()?.view.lock();
    displacement.write(view.displacement)?;
    representation.write_text(view.representation.get_name(), MAX_DATAREP_STRING)?;
    etype.checked()?.write(view.etype.copy_for_program()?)?;
    filetype.checked()?.write(view.filetype.copy_for_program()?)
}

pub fn file_get_type_extent(file: abi::File, datatype: abi::Datatype, extent: Ptr<i64>) -> Outcome {
    let representation = file.get()?.view.lock().representation;
    extent.write(representation.get_layout(datatype)?.extent() as i64)
}

pub fn file_get_byte_offset(file: abi::File, offset: i64, byte_offset: Ptr<i64>) -> Outcome {
    let view = file.get()?.view.lock();
    byte_offset.write(view.find_offset(view.convert_offset(offset)?)?)
}

fn get_seekable(file: abi::File) -> Outcome<&'static OpenFile> {
    file.get().and_then(|file| file.check_random_access().map(|()| file))
}

pub fn file_get_position(file: abi::File, offset: Ptr<i64>) -> Outcome {
    let view = get_seekable(file)?.view.lock();
    offset.write((view.position / view.unit) as i64)
}

pub fn file_get_position_shared(file: abi::File, offset: Ptr<i64>) -> Outcome {
    let file = get_seekable(file)?;
    let position = block_on(file.raw.get_shared_position())?;
    offset.write((position / file.view.lock().unit) as i64)
}

pub fn file_seek(file: abi::File, offset: i64, whence: i32) -> Outcome {
    let file = get_seekable(file)?;
    let mut view = file.view.lock();
    let position = match view.parse_target(offset, whence)? {
        SeekFrom::Start(position) => Some(position),
        SeekFrom::Current(distance) => view.position.checked_add_signed(distance),
        SeekFrom::End(distance) => {
            let end = view.selected.find_position(block_on(file.raw.get_size())?);
            end.next_multiple_of(view.unit).checked_add_signed(distance)
        }
    };
    view.position = position.ok_or_else(|| {
        fail!(ERR_ARG, "the offset {offset} moves the file pointer out of the view")
    })?;
    Ok(())
}

pub fn file_seek_shared(file: abi::File, offset: i64, whence: i32) -> Outcome {
    let file = get_seekable(file)?;
    let target = file.view.lock().parse_target(offset, whence);
    file.seek_shared(file.share_check(target)?).map(drop)
}
