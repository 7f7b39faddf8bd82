// Reads a JSON list of MJML documents, and writes what npm's mjml makes of each.
// With no documents, it writes each component's attributes and children.
const { readFileSync } = require("node:fs");
const mjml = require("mjml");
const { components, dependencies } = require("mjml-preset-core");

async function compile(source) {
  try {
    const { html, errors } = await mjml(source, { fonts: {} });
    return { html, errors };
  } catch (error) {
    return { crash: error.message }; // As it does on some wrong values, such as an empty height.
  }
}

function describe({ componentName: name, allowedAttributes = {} }) {
  return [name, { attributes: allowedAttributes, children: dependencies[name] ?? [] }];
}

async function main() {
  const sources = JSON.parse(readFileSync(0, "utf8"));
  const answer = sources.length
    ? await Promise.all(sources.map(compile))
    : Object.fromEntries(components.map(describe));
  process.stdout.write(JSON.stringify(answer));
}

main();
