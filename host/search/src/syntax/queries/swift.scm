(class_declaration "struct" name: (_) @name) @struct
(class_declaration "enum" name: (_) @name) @enum
(class_declaration "extension" name: (user_type (type_identifier) @name .)) @scope
(class_declaration "extension" name: (user_type (type_identifier) @name . (type_arguments) .)) @scope
(class_declaration name: (type_identifier) @name) @class
(protocol_declaration name: (_) @name) @interface
[(typealias_declaration name: (type_identifier) @name)
 (associatedtype_declaration name: (type_identifier) @name)] @type
[(function_declaration name: (simple_identifier) @name)
 (protocol_function_declaration name: (simple_identifier) @name)
 (init_declaration "init" @name)
 (subscript_declaration "subscript" @name)] @function
(source_file (property_declaration name: (pattern (simple_identifier) @name)) @variable)
[(class_body (property_declaration name: (pattern (simple_identifier) @name)) @field)
 (enum_class_body (property_declaration name: (pattern (simple_identifier) @name)) @field)]
(protocol_property_declaration name: (pattern (simple_identifier) @name)) @field
(enum_entry name: (simple_identifier) @name) @variant

[(simple_identifier) (type_identifier)] @reference
