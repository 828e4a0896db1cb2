(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @class
(decorated_definition) @scope
(type_alias_statement left: (type [(identifier) @name (generic_type . (identifier) @name)])) @type

(module
  (expression_statement
    [(assignment left: [(identifier) @name (pattern_list (identifier) @name)])
     (assignment right: (assignment left: (identifier) @name))] @variable))
(module
  [(if_statement (block (expression_statement (assignment left: (identifier) @name) @variable)))
   (try_statement (block (expression_statement (assignment left: (identifier) @name) @variable)))])
(function_definition
  name: (_) @_init
  body: (block
    (expression_statement
      (assignment left: (attribute object: (identifier) @_self attribute: (_) @name)) @field))
  (#eq? @_init "__init__")
  (#eq? @_self "self"))
(class_definition (block (expression_statement (assignment left: (identifier) @name) @field)))

(identifier) @reference
