//! Finds the projects that the open files belong to, and keeps each one checked.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use gen_lsp_types::{Location, TextDocumentPositionParams, Uri};
use ledger_lang::editor::{self, Analysis};
use ledger_lang::{Files, Project, is_play_file};
use ledger_play::{Outcome, find_files};

use crate::documents::{Document, Documents, path_of};

const EXTENSIONS: [&str; 2] = ["ledger", "play"];
/// How many folders are looked in, from an open file's own upwards, for a catalog that includes it.
const NEARBY_FOLDERS: usize = 3;

#[derive(Default)]
pub struct Workspace {
    folders: Vec<PathBuf>,
    pub documents: Documents,
    /// The catalogs and play files on disk.
    paths: BTreeSet<String>,
    pub projects: Vec<Checked>,
}

pub struct Checked {
    pub project: Project,
    pub analysis: Analysis,
    /// One for each of the analysis's sources.
    pub identities: Vec<String>,
    documents: Vec<Option<Document>>,
    /// They are empty until the plays have run.
    pub outcomes: Vec<Outcome>,
}

impl Checked {
    pub fn new(project: Project, documents: &Documents) -> Self {
        let analysis = Analysis::new(&project, documents);
        let paths = || analysis.sources.files.iter().map(|file| &*file.path);
        let identities = paths().map(|path| documents.identity(path)).collect();
        Self {
            identities,
            documents: paths().map(|it| documents.get(it).ok()).collect(),
            project,
            analysis,
            outcomes: Vec::new(),
        }
    }

    pub fn file(&self, identity: &str) -> Option<u32> {
        self.identities.iter().position(|own| own == identity).map(|file| file as u32)
    }

    pub fn locate(&self, place: impl Into<editor::Location>) -> Option<Location> {
        let editor::Location { file, start, end } = place.into();
        let Document { uri, text, .. } = self.documents.get(file as usize)?.as_ref()?;
        Some(Location { uri: uri.clone(), range: text.range(start..end) })
    }
}

/// A place in a file, as the compiler counts it.
pub struct Cursor {
    pub document: Document,
    pub identity: String,
    pub offset: u32,
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

impl Workspace {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, ..Self::default() }
    }

    /// Lists the catalogs and play files under the workspace's folders, and near the open files.
    pub fn search(&mut self) {
        let folders = self.folders.chunks(1).flat_map(|folder| find_files(folder, &EXTENSIONS).unwrap_or_default());
        let open = self.documents.open.values().map(|document| Path::new(&document.path));
        let outside = open.filter(|path| path.is_absolute() && !self.folders.iter().any(|it| path.starts_with(it)));
        let nearby: BTreeSet<_> = outside.flat_map(|path| path.ancestors().skip(1).take(NEARBY_FOLDERS)).collect();
        let nearby = nearby.into_iter().flat_map(Path::read_dir).flatten().flatten().map(|entry| entry.path());
        let paths = folders.chain(nearby.filter(|path| is_source(path)));
        self.paths = paths.map(|path| path.to_string_lossy().into_owned()).collect();
    }

    /// Checks every project that has an open file, or shares a file with one that does.
    pub fn check_all(&mut self) {
        let documents = &self.documents;
        // An open file of another kind is a catalog, unless one includes it or it is a sheet or a map.
        let is_data =
            |path: &&String| [".csv", ".tmx", ".tsx", ".tx"].iter().any(|end| path.to_lowercase().ends_with(end));
        let open = documents.open.values().map(|document| &document.path).filter(|path| !is_data(path));
        let mut seen = HashSet::new();
        let paths = Vec::from_iter(open.chain(&self.paths).filter(|path| seen.insert(documents.identity(path))));
        let projects = Project::group(&paths, documents).into_iter();
        let mut rest = Vec::from_iter(projects.map(|project| (project.identities(documents), project)));
        let mut wanted: HashSet<_> = documents.open.keys().cloned().collect();
        self.projects.clear();
        while let Some(at) = rest.iter().position(|(files, _)| !files.is_disjoint(&wanted)) {
            let (files, project) = rest.remove(at);
            wanted.extend(files);
            self.projects.push(Checked::new(project, documents));
        }
    }

    /// Checks the projects of a file that has been edited.
    pub fn check(&mut self, uri: &Uri) {
        let path = path_of(uri);
        let identity = self.documents.identity(&path);
        let catalog = |project: &Project| project.catalog.as_ref().map(|path| self.documents.identity(path));
        let named = is_play_file(&path).then(|| catalog(&Project::of_play_file(&path, &self.documents)));
        let mut is_same_grouping = self.projects.iter().any(|checked| checked.file(&identity).is_some());
        for checked in self.projects.iter_mut().filter(|checked| checked.file(&identity).is_some()) {
            let before = std::mem::replace(checked, Checked::new(checked.project.clone(), &self.documents));
            is_same_grouping &= before.identities == checked.identities;
            is_same_grouping &= named.as_ref().is_none_or(|named| *named == catalog(&checked.project));
        }
        if !is_same_grouping {
            self.check_all();
        }
    }

    pub fn document(&self, uri: &Uri) -> Option<Document> {
        self.documents.get(&path_of(uri)).ok()
    }

    pub fn cursor(&self, at: &TextDocumentPositionParams) -> Option<Cursor> {
        let document = self.document(&at.text_document.uri)?;
        Some(Cursor {
            identity: self.documents.identity(&document.path),
            offset: document.text.offset(at.position),
            document,
        })
    }

    /// The projects that have a file, each with its number there.
    pub fn projects_of(&self, identity: &str) -> impl Iterator<Item = (&Checked, u32)> {
        self.projects.iter().filter_map(move |checked| Some((checked, checked.file(identity)?)))
    }
}
