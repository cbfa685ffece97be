//! The ZIP archive of a workbook, and the relationships between its parts.

use std::fs::File;
use std::io::{BufReader, Read};

use foldhash::HashMap;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use rowmill_diagnostic::Result;
use zip::ZipArchive;

use super::super::book::not_a_workbook;
use super::super::cells::{damaged, too_large};
use super::markup::attribute;

/// The most that a large archive may expand. Sheets expand about tenfold.
const MAX_EXPANSION: u128 = 200;
/// What any archive may expand to, and the most that a part may hold if it is read whole.
const SMALL_MEGABYTES: u64 = 128;

pub struct Archive {
    zip: ZipArchive<BufReader<File>>,
    /// The position of each part, by its name in lower case.
    parts: HashMap<String, usize>,
}

/// A link from one part to another.
pub struct Relationship {
    pub id: String,
    /// The last word of its type, as in `worksheet`.
    pub kind: String,
    pub part: String,
}

impl Archive {
    /// The library refuses a part that outgrows its declared size, so the limit need only be checked here.
    pub fn new(file: BufReader<File>) -> Result<Self> {
        let size = file.get_ref().metadata().map_err(damaged)?.len();
        let zip = ZipArchive::new(file).map_err(damaged)?;
        let (mut parts, mut expanded) = (HashMap::default(), 0);
        for at in 0..zip.len() {
            let entry = zip.by_index_data(at).map_err(damaged)?;
            expanded += u128::from(entry.size());
            parts.insert(String::from_utf8_lossy(entry.name_raw()).replace('\\', "/").to_lowercase(), at);
        }
        if expanded > (MAX_EXPANSION * u128::from(size)).max((SMALL_MEGABYTES << 20).into()) {
            return Err(too_large(format!("the workbook would expand to more than {MAX_EXPANSION} times its size")));
        }
        Ok(Self { zip, parts })
    }

    pub fn into_zip(self) -> ZipArchive<BufReader<File>> {
        self.zip
    }

    /// The file, for a reader that stops short of each part's end, where its checksum is compared. So that is done here.
    pub fn into_checked_file(mut self) -> Result<BufReader<File>> {
        for at in 0..self.zip.len() {
            std::io::copy(&mut self.zip.by_index(at).map_err(damaged)?, &mut std::io::sink()).map_err(damaged)?;
        }
        Ok(self.zip.into_inner())
    }

    /// The name of the part that lists the sheets.
    pub fn workbook_part(&mut self) -> Result<String> {
        let main = self.relationships("")?.into_iter().find(|link| link.kind == "officeDocument");
        main.map(|link| link.part).ok_or_else(|| match self.parts.contains_key("content.xml") {
            true => not_a_workbook("it is an OpenDocument file").help("save it as .xlsx"),
            false => not_a_workbook("it is another kind of ZIP archive").help("if it holds a workbook, unpack it"),
        })
    }

    pub fn open(&mut self, part: &str) -> Result<impl Read + use<'_>> {
        let at = self.parts.get(&part.to_lowercase()).ok_or_else(|| damaged(format!("its part {part} is missing")))?;
        self.zip.by_index(*at).map_err(damaged)
    }

    /// Gives `visit` each element of a small part as it opens, with the reader unless the element is empty.
    pub fn walk(
        &mut self,
        part: &str,
        mut visit: impl FnMut(&BytesStart, Option<&mut Reader<&[u8]>>) -> Result<()>,
    ) -> Result<()> {
        let mut xml = String::new();
        let size = self.open(part)?.take(SMALL_MEGABYTES << 20).read_to_string(&mut xml).map_err(damaged)?;
        if size as u64 == SMALL_MEGABYTES << 20 {
            return Err(too_large(format!("the workbook's part {part} is larger than {SMALL_MEGABYTES} MB")));
        }
        let mut reader = Reader::from_str(&xml);
        loop {
            match reader.read_event().map_err(damaged)? {
                Event::Start(element) => visit(&element, Some(&mut reader))?,
                Event::Empty(element) => visit(&element, None)?,
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    /// The links of a part, or of the archive itself, to others in the archive.
    pub fn relationships(&mut self, part: &str) -> Result<Vec<Relationship>> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let (list, mut links) = (format!("{folder}_rels/{name}.rels"), Vec::new());
        if !self.parts.contains_key(&list.to_lowercase()) {
            return Ok(links);
        }
        self.walk(&list, |element, _| {
            let read = |name| Ok::<_, rowmill_diagnostic::Diagnostic>(attribute(element, name)?.unwrap_or_default());
            if element.local_name().as_ref() == "Relationship" && read("TargetMode")? != "External" {
                let kind = read("Type")?.rsplit('/').next().unwrap_or_default().to_owned();
                links.push(Relationship {
                    id: read("Id")?.into_owned(),
                    kind,
                    part: resolve(folder, &read("Target")?),
                });
            }
            Ok(())
        })?;
        Ok(links)
    }
}

/// The name of the part that `target` means in `folder`.
pub fn resolve(folder: &str, target: &str) -> String {
    let mut steps = Vec::new();
    for step in if target.starts_with('/') { "" } else { folder }.split('/').chain(target.split(['/', '\\'])) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            step => steps.push(step),
        }
    }
    steps.join("/")
}
