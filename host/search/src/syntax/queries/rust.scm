[(function_item name: (_) @name) (function_signature_item name: (_) @name)] @function
[(struct_item name: (_) @name) (union_item name: (_) @name)] @struct
(enum_item name: (_) @name) @enum
(trait_item name: (_) @name) @interface
(mod_item name: (_) @name body: (_)) @module
(macro_definition name: (_) @name) @macro
[(const_item name: (_) @name) (static_item name: (_) @name)] @variable
(field_declaration name: (_) @name) @field
(enum_variant name: (_) @name) @variant
(impl_item type: (_) @name) @scope

([(source_file [(macro_invocation (token_tree) @items)
                (expression_statement (macro_invocation (token_tree) @items))])
  (declaration_list [(macro_invocation (token_tree) @items)
                     (expression_statement (macro_invocation (token_tree) @items))])]
 (#match? @items "(?-u)\\b(fn|struct|enum|trait|type|const|static|mod) +\\w"))

; In an impl, `type Error = …` only fills in what a trait has defined.
(impl_item body: (declaration_list (type_item name: (_) @name)))
[(type_item name: (_) @name) (associated_type name: (_) @name)] @type

[(identifier) (type_identifier) (field_identifier) (shorthand_field_identifier)] @reference
(macro_invocation
  macro: (_) @_macro
  (token_tree (string_literal (string_content) @format))
  (#match? @_macro "print|write|format|panic|assert$|unreachable|todo|bail|anyhow|ensure|trace|debug|info|warn|error"))
