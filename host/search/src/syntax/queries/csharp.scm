[(struct_declaration name: (_) @name) (record_declaration "struct" name: (_) @name)] @struct
[(class_declaration name: (_) @name) (record_declaration name: (_) @name)] @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(delegate_declaration name: (_) @name) @type
(namespace_declaration name: (_) @name) @module
(file_scoped_namespace_declaration name: (_) @name @module)
[(method_declaration name: (_) @name)
 (constructor_declaration name: (_) @name)
 (local_function_statement name: (_) @name)] @function
[(property_declaration name: (_) @name)
 (event_declaration name: (_) @name)
 (field_declaration (variable_declaration (variable_declarator name: (_) @name)))
 (event_field_declaration (variable_declaration (variable_declarator name: (_) @name)))] @field
(record_declaration (parameter_list (parameter name: (_) @name) @field))
(enum_member_declaration name: (_) @name) @variant

[(identifier) (implicit_parameter)] @reference
