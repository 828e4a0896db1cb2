//! Workbooks of documents, contexts that scope them, and search over their text.
//!
//! The files are those of the insightLM desktop app, which may be running at the same time.

mod active_context;
mod contexts;
mod edit;
mod events;
#[cfg(target_family = "wasm")]
mod extract;
mod listing;
mod offers;
mod retrieval;
mod scope;
mod store;
mod trash;

/// Workbooks of documents, and contexts that scope them.
#[toolbay_sdk::plugin(name = "workbook", needs(data = "write"))]
mod workbook {
    use serde_json::Value;
    use toolbay_sdk::Result;
    use toolbay_sdk::resources::{Content, Resource};

    use crate::contexts::{self, Reach, Updates};
    use crate::{edit, events, listing, offers, retrieval, trash};

    /// Lists the workbooks in the active context, with their folders and file counts.
    #[tool(
        read_only, everyday,
        examples = ["which workbooks do I have?", "show my document collections", "list the archived workbooks"]
    )]
    fn list_workbooks(
        /// A context to use instead of the active one, or "all".
        context_id: Option<String>,
        #[default(false)] include_archived: bool,
    ) -> Result<Value> {
        listing::workbooks(context_id, include_archived)
    }

    /// Shows a workbook's folders, and the files in each.
    #[tool(
        read_only, everyday,
        examples = ["how is this workbook organized?", "show the tree of that workbook", "what is in the orchard workbook?"]
    )]
    fn get_workbook_structure(
        workbook_id: String,
        #[default(true)] include_files: bool,
        /// A context to use instead of the active one, or "all".
        context_id: Option<String>,
    ) -> Result<Value> {
        listing::structure(&workbook_id, include_files, context_id)
    }

    /// Lists the files of a workbook, or of one of its folders.
    #[tool(
        read_only, everyday,
        examples = ["which files does this workbook have?", "list the documents of that workbook", "show its attachments"]
    )]
    fn list_files_in_workbook(
        workbook_id: String,
        folder_name: Option<String>,
        #[default(0)] offset: usize,
        /// A context to use instead of the active one, or "all".
        context_id: Option<String>,
    ) -> Result<Value> {
        listing::files(&workbook_id, folder_name, offset, context_id)
    }

    /// Lists the files in one folder of a workbook.
    #[tool(
        read_only, everyday,
        examples = ["what is in the harvest folder?", "list the documents in that folder", "open the folder of invoices"]
    )]
    fn list_files_in_folder(
        workbook_id: String,
        folder_name: String,
        #[default(0)] offset: usize,
        /// A context to use instead of the active one, or "all".
        context_id: Option<String>,
    ) -> Result<Value> {
        listing::files(&workbook_id, Some(folder_name), offset, context_id)
    }

    /// Lists the folders of a workbook.
    #[tool(
        read_only, everyday,
        examples = ["which folders does this workbook have?", "show its sections", "is there a folder for contracts?"]
    )]
    fn list_folders_in_workbook(
        workbook_id: String,
        /// A context to use instead of the active one, or "all".
        context_id: Option<String>,
    ) -> Result<Value> {
        listing::folders(&workbook_id, context_id)
    }

    /// Shows a document's docId, folder, type, size and times.
    #[tool(
        read_only, everyday,
        examples = ["when was this document added?", "how large is that file?", "what is its docId?"]
    )]
    fn get_file_metadata(
        workbook_id: String,
        /// Such as "documents/harvest/yields.csv", or a docId.
        file_path: String,
    ) -> Result<Value> {
        listing::metadata(&workbook_id, &file_path)
    }

    /// Finds workbooks, folders and files by name. For what documents say, use rag_search_content.
    #[tool(
        read_only, everyday,
        examples = ["find the file called budget", "which workbook has the recipe?", "look for a document by its title"]
    )]
    fn search_workbooks(
        query: String,
        #[default(0)] offset: usize,
        /// A context to use instead of the active one, or "all".
        context_id: Option<String>,
    ) -> Result<Value> {
        listing::by_name(&query, offset, context_id)
    }

    /// Lists the files of all workbooks in the active context.
    #[tool(
        read_only, everyday,
        examples = ["list all my documents", "show every file in every workbook", "how many documents are there?"]
    )]
    fn list_all_workbook_files(
        #[default(0)] offset: usize,
        /// A context to use instead of the active one, or "all".
        context_id: Option<String>,
    ) -> Result<Value> {
        listing::all_files(None, offset, context_id)
    }

    /// Searches the text of the documents in the active context, by words and by meaning. Hits cite the
    /// workbook, path, docId, and page, slide or sheet.
    #[tool(
        read_only, everyday, needs(search),
        examples = ["what do my documents say about irrigation?", "find the passage on payment terms in the PDFs", "answer this from my notes"]
    )]
    fn rag_search_content(
        query: String,
        /// Up to 50.
        #[default(5)]
        limit: u32,
        workbook_ids: Option<Vec<String>>,
        /// A context to use instead of the active one, or "all".
        context_id: Option<String>,
    ) -> Result<Value> {
        retrieval::search(&query, limit, workbook_ids, context_id)
    }

    /// Lists the documents in the active context, or in some of its workbooks.
    #[tool(
        read_only, everyday,
        examples = ["which documents can be searched?", "what sources do you have?", "list the indexed files"]
    )]
    fn rag_list_files(
        workbook_ids: Option<Vec<String>>,
        #[default(0)] offset: usize,
        /// A context to use instead of the active one, or "all".
        context_id: Option<String>,
    ) -> Result<Value> {
        listing::all_files(workbook_ids, offset, context_id)
    }

    /// Reads the text of a workbook's document: a PDF, Office or OpenDocument file, web page, mail
    /// or plain text.
    #[tool(
        read_only, everyday, needs(search),
        examples = ["read that PDF to me", "open the spreadsheet", "show the full text of the report"]
    )]
    fn rag_read_file(
        workbook_id: String,
        /// Its path, or its docId.
        file_path: String,
        /// The next_offset of the part before.
        #[default(0)]
        offset: usize,
    ) -> Result<Value> {
        retrieval::read(&workbook_id, &file_path, offset)
    }

    /// Finds the lines of documents that have an exact text or match a regular expression.
    #[tool(
        read_only, everyday, needs(search),
        examples = ["find every mention of this part number", "grep the documents for a phrase", "where does this exact word appear in my files?"]
    )]
    fn rag_grep(
        pattern: String,
        #[default(false)] regex: bool,
        #[default(false)] case_sensitive: bool,
        /// Up to 500.
        #[default(50)]
        max_results: usize,
        #[default(0)] offset: usize,
        workbook_ids: Option<Vec<String>>,
        /// A context to use instead of the active one, or "all".
        context_id: Option<String>,
    ) -> Result<Value> {
        let pattern = toolbay_sdk::grep::Pattern {
            text: pattern,
            is_regex: regex,
            is_case_sensitive: case_sensitive,
        };
        retrieval::grep(&pattern, max_results, offset as u32, workbook_ids, context_id)
    }

    /// Creates a context: a named set of workbooks, and optionally folders, that scopes listings and
    /// searches.
    #[tool(
        everyday,
        examples = ["make a context of these two workbooks", "group workbooks for this topic", "define a new search scope"]
    )]
    fn create_context(
        name: String,
        workbook_ids: Vec<String>,
        /// Folder names to keep to. Default: all files.
        folders: Option<Vec<String>>,
    ) -> Result<Value> {
        contexts::create(&name, workbook_ids, folders)
    }

    /// Lists the contexts.
    #[tool(
        read_only, everyday,
        examples = ["which contexts are there?", "show my saved scopes", "list the document contexts"]
    )]
    fn list_contexts() -> Result<Value> {
        contexts::list()
    }

    /// Shows a context, by its id or name.
    #[tool(
        read_only, everyday,
        examples = ["what is in the harvest context?", "show that context", "which workbooks does this context cover?"]
    )]
    fn get_context(context_id: String) -> Result<Value> {
        contexts::get(&context_id)
    }

    /// Makes a context the scope of listings and searches.
    #[tool(
        everyday,
        examples = ["switch to the harvest context", "only search these workbooks from now on", "use that context"]
    )]
    fn activate_context(
        /// Its id or name; "" deactivates.
        context_id: String,
        scope: Option<Reach>,
    ) -> Result<Value> {
        contexts::activate(&context_id, scope.unwrap_or_default())
    }

    /// Brings all workbooks back into scope.
    #[tool(
        everyday,
        examples = ["turn the context off", "search everything again", "clear the active scope"]
    )]
    fn deactivate_context(
        scope: Option<Reach>,
        /// Instead, follow the global choice again.
        #[default(false)]
        follow_global: bool,
    ) -> Result<Value> {
        if follow_global {
            contexts::follow_global()
        } else {
            contexts::activate("", scope.unwrap_or_default())
        }
    }

    /// Shows this workspace's active context, if there is one.
    #[tool(
        read_only, everyday,
        examples = ["which context is active?", "what is my current scope?", "why are some workbooks missing?"]
    )]
    fn get_active_context() -> Result<Value> {
        contexts::active()
    }

    /// Changes a context's name, workbooks or folders.
    #[tool(
        everyday,
        examples = ["add this workbook to the context", "rename the context", "limit the context to one folder"]
    )]
    fn update_context(context_id: String, updates: Updates) -> Result<Value> {
        contexts::update(&context_id, updates)
    }

    /// Moves a context to the trash. Its workbooks stay.
    #[tool(
        destructive,
        examples = ["delete that context", "remove the old scope", "I no longer need this context"]
    )]
    fn delete_context(context_id: String) -> Result<Value> {
        contexts::delete(&context_id)
    }

    /// Shows the workbooks and folders of the active context; null means all.
    #[tool(
        read_only, everyday,
        examples = ["which workbooks are in scope?", "what is being searched now?", "list the active workbook ids"]
    )]
    fn get_context_workbooks() -> Result<Value> {
        contexts::workbooks()
    }

    /// Creates an empty workbook.
    #[tool(
        everyday,
        examples = ["start a new workbook", "make a collection for these papers", "set up a place for my notes"]
    )]
    fn create_workbook(name: String) -> Result<Value> {
        edit::workbooks::create(&name)
    }

    /// Renames a workbook.
    #[tool(
        examples = ["rename this workbook", "give the collection another title", "call the workbook Harvest 2027"]
    )]
    fn rename_workbook(workbook_id: String, new_name: String) -> Result<Value> {
        edit::workbooks::rename(&workbook_id, &new_name)
    }

    /// Archives a workbook, which takes it out of listings and searches, or brings it back.
    #[tool(
        examples = ["archive the old workbook", "put this collection away", "unarchive that workbook"]
    )]
    fn archive_workbook(workbook_id: String, #[default(true)] archived: bool) -> Result<Value> {
        edit::workbooks::archive(&workbook_id, archived)
    }

    /// Moves a workbook to the trash.
    #[tool(
        destructive,
        examples = ["delete this workbook", "throw away the whole collection", "remove the workbook and its files"]
    )]
    fn delete_workbook(workbook_id: String) -> Result<Value> {
        edit::workbooks::delete(&workbook_id)
    }

    /// Creates a folder in a workbook. Folders have one level.
    #[tool(
        examples = ["add a folder to the workbook", "make a section for invoices", "create a subfolder for the drafts"]
    )]
    fn create_workbook_folder(workbook_id: String, folder_name: String) -> Result<Value> {
        edit::folders::create(&workbook_id, &folder_name)
    }

    /// Renames a folder of a workbook.
    #[tool(
        examples = ["rename that folder", "call the drafts folder final", "give the section another name"]
    )]
    fn rename_workbook_folder(
        workbook_id: String,
        folder_name: String,
        new_name: String,
    ) -> Result<Value> {
        edit::folders::rename(&workbook_id, &folder_name, &new_name)
    }

    /// Moves a folder of a workbook, with its files, to the trash.
    #[tool(
        destructive,
        examples = ["delete the drafts folder", "remove that section and its documents", "throw away this folder"]
    )]
    fn delete_workbook_folder(workbook_id: String, folder_name: String) -> Result<Value> {
        edit::folders::delete(&workbook_id, &folder_name)
    }

    /// Adds a text document to a workbook. It never replaces one.
    #[tool(
        everyday,
        examples = ["save this as a note in the workbook", "write a summary document", "store this text for later"]
    )]
    fn add_workbook_file(
        workbook_id: String,
        filename: String,
        content: String,
        folder_name: Option<String>,
    ) -> Result<Value> {
        edit::files::add(&workbook_id, &filename, content.as_bytes(), folder_name)
    }

    /// Copies a file of any type from this workspace into a workbook.
    #[tool(
        needs(files = "read"),
        examples = ["add this PDF to the workbook", "import the spreadsheet from the repository", "attach that file"]
    )]
    fn import_workbook_file(
        workbook_id: String,
        /// A path in the workspace.
        source_path: String,
        folder_name: Option<String>,
        /// Default: its own.
        filename: Option<String>,
    ) -> Result<Value> {
        edit::files::import(&workbook_id, &source_path, filename, folder_name)
    }

    /// Moves a document to another folder or workbook. Its docId stays.
    #[tool(
        examples = ["move this document into the archive folder", "put the file in another workbook", "file the report under harvest"]
    )]
    fn move_workbook_file(
        workbook_id: String,
        file_path: String,
        /// Default: the top level.
        folder_name: Option<String>,
        /// Default: the same.
        target_workbook_id: Option<String>,
    ) -> Result<Value> {
        edit::files::move_to(&workbook_id, &file_path, folder_name, target_workbook_id)
    }

    /// Renames a document. Its docId stays.
    #[tool(
        examples = ["rename this document", "give the file a better name", "call the note minutes.md"]
    )]
    fn rename_workbook_file(
        workbook_id: String,
        file_path: String,
        new_name: String,
    ) -> Result<Value> {
        edit::files::rename(&workbook_id, &file_path, &new_name)
    }

    /// Moves a document to the trash.
    #[tool(
        destructive,
        examples = ["delete this document", "remove the file from the workbook", "throw away that note"]
    )]
    fn delete_workbook_file(workbook_id: String, file_path: String) -> Result<Value> {
        edit::files::delete(&workbook_id, &file_path)
    }

    /// Lists the deleted workbooks, folders, documents and contexts, the latest first.
    #[tool(
        read_only,
        examples = ["what is in the trash?", "show the deleted documents", "what did I delete yesterday?"]
    )]
    fn list_workbook_trash(#[default(0)] offset: usize) -> Result<Value> {
        trash::list(offset)
    }

    /// Puts something from the trash back where it was.
    #[tool(
        examples = ["undo that deletion", "bring back the deleted document", "recover the workbook"]
    )]
    fn restore_from_workbook_trash(trash_id: String) -> Result<Value> {
        trash::restore(&trash_id)
    }

    /// Lists the contexts, shows the active one, or activates one.
    #[prompt(read_only, acts_as = ["activate_context"])]
    fn context(
        /// list, active or activate
        action: Option<String>,
        /// The name or id of the context to activate; "none" deactivates.
        name: Option<String>,
    ) -> Result<String> {
        offers::context_command(&format!(
            "{} {}",
            action.unwrap_or_default(),
            name.unwrap_or_default()
        ))
    }

    #[resources]
    fn resources() -> Result<Vec<Resource>> {
        offers::resources()
    }

    #[read_resource]
    fn read_resource(uri: String) -> Result<Content> {
        offers::read_resource(&uri)
    }

    #[data_changed]
    fn data_changed() -> Result<()> {
        events::announce_all(&crate::store::Library::open()?)
    }

    #[cfg(target_family = "wasm")]
    #[extract]
    fn extract(path: String) -> Result<toolbay_sdk::extractor::Extracted> {
        crate::extract::extract(&path)
    }
}
