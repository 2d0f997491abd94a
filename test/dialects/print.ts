import { observe } from './behaviour.js';

console.log(JSON.stringify(await observe()));
