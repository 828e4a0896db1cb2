//! The tools that change workbooks, folders and files.

pub(crate) mod files;
pub(crate) mod folders;
pub(crate) mod workbooks;

use toolbay_sdk::Result;

use crate::events;
use crate::store::{Change, Library, Workbook};

/// A workbook to change. What other programs have done to it is told first, so that events keep their order.
pub(crate) fn open(library: &Library, id: &str) -> Result<Workbook> {
    let workbook = library.find(id)?;
    events::compare(library, &[&workbook], &[])?;
    Ok(workbook)
}

/// Carries out a change together with the workbooks' own files, and tells of it.
pub(crate) fn finish(
    library: &Library,
    mut change: Change<'_>,
    mut workbooks: Vec<Workbook>,
) -> Result<Vec<Workbook>> {
    workbooks.iter_mut().try_for_each(|workbook| workbook.save(&mut change))?;
    change.commit()?;
    announce(library, &workbooks.iter().map(|workbook| workbook.id.as_str()).collect::<Vec<_>>())
}

/// Returns the workbooks as they are now. The change has been made, so failing to tell of it is no error.
pub(crate) fn announce(library: &Library, ids: &[&str]) -> Result<Vec<Workbook>> {
    let workbooks = ids.iter().map(|id| library.find(id)).collect::<Result<Vec<_>>>()?;
    let _ = events::compare(library, &workbooks.iter().collect::<Vec<_>>(), &[]);
    Ok(workbooks)
}
