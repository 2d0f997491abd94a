import { render } from 'preact';

render(<h1>Placard console</h1>, document.body);
