// Maizzle, through `render` and with its renderer kept, as a build keeps it.
// Reads one case as JSON; prints the seconds per email of each way.
import { createPlaintext, createRenderer, inlineCss, render } from "@maizzle/framework";
import { readFileSync } from "node:fs";

const { source, contexts, expected } = JSON.parse(readFileSync(0));
const kept = await createRenderer({});
const ways = {
  "`render`": async (props) => {
    const { html, plaintext } = await render(source, { props, plaintext: true });
    return [html, plaintext];
  },
  "a kept renderer": async (props) => {
    const html = inlineCss((await kept.render(source, {}, { props })).html);
    return [html, createPlaintext(html)];
  },
};

const seconds = {};
for (const [name, way] of Object.entries(ways)) {
  const [html, text] = await way(contexts[0]);
  if (!html.includes("<h1 style=") || !text.includes(expected)) throw new Error(`${name}: ${html}`);
  seconds[name] = Infinity;
  for (const context of contexts) {
    const start = performance.now();
    await way(context);
    seconds[name] = Math.min(seconds[name], (performance.now() - start) / 1000);
  }
}
await kept.close();
console.log(JSON.stringify(seconds));
