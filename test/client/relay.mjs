// The suite starts a program for each scenario. This one hands the scenario to the test, which starts faster.
const [relay, url] = process.argv.slice(2);
const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;
const response = await fetch(relay, {
  method: 'POST',
  body: JSON.stringify({ url, scenario, context: JSON.parse(context) }),
});
console.error(await response.text());
process.exitCode = response.ok ? 0 : 1;
