[(function_declaration name: (_) @name) (method_elem name: (_) @name)] @function
(method_declaration
  receiver: (parameter_list
    (parameter_declaration
      type: [(pointer_type (_) @owner) (type_identifier) @owner (generic_type) @owner]))
  name: (_) @name) @function
(type_spec name: (_) @name type: (struct_type)) @struct
(type_spec name: (_) @name type: (interface_type)) @interface
[(type_spec name: (_) @name) (type_alias name: (_) @name)] @type
[(const_spec (identifier) @name) (var_spec (identifier) @name)] @variable
(field_declaration (field_identifier) @name) @field

[(identifier) (type_identifier) (field_identifier) (package_identifier)] @reference
