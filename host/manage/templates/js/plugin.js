import { plugin, ToolError } from "toolbay";

export default plugin({
  name: "plugin-name",
  version: "0.1.0",
  description: "Greets people.",
  tools: {
    plugin_name_greet: {
      description: "Greets someone by name.",
      readOnly: true,
      everyday: true,
      examples: ["say hello to Ada"],
      parameters: { name: { type: "string", description: "Who is greeted." } },
      run({ name }) {
        if (!name.trim()) throw new ToolError("Give a name.");
        return `Hello, ${name.trim()}!`;
      },
    },
  },
});
