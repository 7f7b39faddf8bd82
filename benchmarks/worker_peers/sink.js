// An SMTP server that only counts, and so is never what limits a sender.
// Usage: node sink.js WARM_UP TOTAL DELAY. Prints its port, then a line of JSON at the last message.
const net = require("node:net");

const [warmUp, total, delay] = process.argv.slice(2).map(Number);
const END = "\r\n.\r\n";
const REPLIES = {
  EHLO: "250-sink\r\n250 PIPELINING\r\n",
  DATA: "354 Go on\r\n",
  QUIT: "221 Bye\r\n",
};
const recipients = new Set();
let count = 0;
let started;

function received(message) {
  count += 1;
  if (count === warmUp) started = performance.now();
  if (count !== total) return;
  const rate = ((total - warmUp) * 1000) / (performance.now() - started);
  console.log(JSON.stringify({ rate, recipients: recipients.size, last: message }));
}

const server = net.createServer({ noDelay: true }, (socket) => {
  let pending = "";
  let inData = false;
  socket.setEncoding("latin1");
  socket.on("error", () => {});
  socket.write("220 sink\r\n");
  socket.on("data", (chunk) => {
    pending += chunk;
    let replies = "";
    for (let end; (end = pending.indexOf(inData ? END : "\r\n")) >= 0; ) {
      const text = pending.slice(0, end);
      pending = pending.slice(end + (inData ? END.length : 2));
      const verb = inData ? "" : text.slice(0, 4).toUpperCase();
      if (inData) received(text.replaceAll("\r\n..", "\r\n."));
      if (verb === "RCPT") recipients.add(text);
      replies += REPLIES[verb] ?? "250 Ok\r\n";
      inData = verb === "DATA";
    }
    if (replies) socket.write(replies);
  });
});

// Holds all data for `delay` milliseconds in each direction.
const proxy = net.createServer({ noDelay: true }, (near) => {
  const far = net.connect({ port: server.address().port, host: "127.0.0.1", noDelay: true });
  for (const [from, to] of [[near, far], [far, near]]) {
    from.on("data", (chunk) => setTimeout(() => to.write(chunk), delay));
    from.on("close", () => setTimeout(() => to.end(), delay));
    from.on("error", () => {});
  }
});

server.listen(0, "127.0.0.1", () =>
  proxy.listen(0, "127.0.0.1", () => console.log((delay ? proxy : server).address().port)),
);
