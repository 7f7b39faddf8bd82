"use strict";
const { SourceMap } = require("node:module");
const { compileFunction } = require("node:vm");
const { unescape } = require("../entities.cjs");
const { failure, locate } = require("../failure.cjs");
const { Markup, handles } = require("../values.cjs");
const { build, fileOf, isBuilt, sourceMapOf } = require("./react_build.cjs");
const { cutHoles, standIn } = require("./react_holes.cjs");
const { pageRenderer } = require("./react_page.cjs");

const SCRIPT = "mailstudio-component";
const EXPORTS = ["subject", "preheader"];
const REACTS_OWN = /^(?:ref|key|children)$/;

/** The render in progress, for the elements that it makes. */
let current = null;

function inspect(props) {
  for (const value of Object.values(props.style ?? {})) current.checkCss(value);
  for (const name of ["href", "src"].filter((name) => name in props)) {
    current.checkUrl(name, current.defined(props[name], `the ${name}`));
  }
}

/** The props, which note each name that the component asks for in vain. */
function watched(props, render) {
  const get = (_, name) => {
    if (typeof name === "string" && !(name in props) && !REACTS_OWN.test(name)) render.absent.add(name);
    return props[name];
  };
  return new Proxy(props, { get });
}

/** `react/jsx-runtime`, which looks at each element that the component's own files make. */
function guarded(runtime) {
  const guard = (create) => (type, props, key) => {
    if (current && (typeof type === "string" || type?.displayName)) inspect(props);
    return create(type, props, key);
  };
  return { ...runtime, jsx: guard(runtime.jsx), jsxs: guard(runtime.jsxs) };
}

function located(error, built, source) {
  const frames = String(error?.stack).matchAll(new RegExp(`${SCRIPT}:(\\d+):(\\d+)`, "g"));
  const map = new SourceMap(sourceMapOf(built));
  for (const [, line, column] of frames) {
    // The script has one line more than the map knows of, and the map counts from zero.
    const { originalSource, originalLine } = map.findEntry(line - 2, column - 1);
    if (!originalSource) continue;
    return locate(error, { file: fileOf(originalSource), first_line: 1 }, originalLine + 1);
  }
  return locate(error, source);
}

function evaluate(built, source, program) {
  const module = { exports: {} };
  const require = (name) =>
    name === "react/jsx-runtime" ? guarded(program.require(name)) : program.require(name);
  try {
    const parameters = ["module", "exports", "require"];
    compileFunction(built, parameters, { filename: SCRIPT })(module, module.exports, require);
  } catch (error) {
    throw located(error, built, source);
  }
  return module.exports;
}

/** A subject or a preheader in front matter is the inside of a template literal. */
function compileLine(source) {
  const fail = (error, kind) => {
    throw locate(error, source, 1, kind);
  };
  let line;
  try {
    line = new Function("props", "tag", `with (props) return tag\`${source.text}\``);
  } catch (error) {
    fail(error, "syntax");
  }
  return (context, render) => {
    const tag = (raw, ...values) =>
      String.raw({ raw }, ...values.map((value) => render.print(value, "a value in this line")));
    try {
      return line({ ...context, tag }, tag);
    } catch (error) {
      return fail(error);
    }
  };
}

async function compile(source, program) {
  if (source.is_line) return compileLine(source);
  const packed = isBuilt(source.text) ? source.text : await build(source, program);
  program.remember({ file: source.file, text: packed });
  const { createElement } = program.require("react");
  const exported = evaluate(packed, source, program);
  if (!exported.default) {
    throw locate(failure("syntax", "an email's component must be its default export"), source);
  }
  const { toHtml, toText } = await pageRenderer(program, packed);

  const running = (make) => async (props, render) => {
    current = render;
    try {
      return await make(props, render);
    } catch (error) {
      throw located(error, packed, source);
    } finally {
      current = null;
    }
  };

  const template = running(async (props, render) => {
    // `createElement` would take a `key` in the context for itself.
    const bare = createElement(exported.default);
    const element = { ...bare, props: watched({ ...bare.props, ...props }, render) };
    const html = await toHtml(element);
    if (render.html) return cutHoles(html, render);
    return render.print(html.includes("<") ? toText(html) : unescape(html));
  });
  const line = (name, value) =>
    running(async (props, render) =>
      render.print(typeof value === "function" ? await value(watched(props, render)) : value, `the ${name}`),
    );
  const lines = EXPORTS.filter((name) => name in exported);
  const exports = Object.fromEntries(lines.map((name) => [name, line(name, exported[name])]));
  return Object.assign(template, { packed, exports });
}

async function sample(source, program) {
  const built = await build(source, program, { keepSample: true });
  return evaluate(built, source, program).default?.PreviewProps ?? {};
}

/** An element in `PreviewProps`, as the HTML that a fixture can hold. */
const htmlOf = (element, program) =>
  program.require("react-dom/server").renderToStaticMarkup(element);

/** React prints an object by iterating it. */
class Child extends Markup {
  *[Symbol.iterator]() {
    yield standIn(handles.get(this));
  }
}

const markup = (html, render) => (render.html ? new Child(html) : html);

module.exports = { compile, htmlOf, markup, sample, translatesToText: true };
