(class name: (_) @name) @class
(module name: (_) @name) @module
[(method name: (_) @name) (singleton_method name: (_) @name) (alias name: (_) @name)] @function
(assignment left: (constant) @name) @variable
(call
  method: (identifier) @_attribute
  arguments: (argument_list (simple_symbol) @name @field)
  (#any-of? @_attribute "attr_reader" "attr_writer" "attr_accessor"))

[(identifier)
 (constant)
 (instance_variable)
 (class_variable)
 (global_variable)
 (simple_symbol)] @reference
(pair key: (hash_key_symbol) @reference !value)
