import type { ComponentChildren, VNode } from 'preact';
import type { Block, Contents, Result } from '../protocol/mcp-types.js';
import { Text } from './json.js';

/** Only a web address becomes a link: a handler's `javascript:` URL stays text. */
export function WebLink({ url }: { url: string }): VNode {
  if (!/^https?:\/\//i.test(url)) return <code>{url}</code>;
  return (
    <a href={url} target="_blank" rel="noopener noreferrer">
      {url}
    </a>
  );
}

export function Bytes({ base64, mimeType = '', name }: { base64: string; mimeType?: string; name?: string }): VNode {
  const [, media] = /^(image|audio)\/[\w.+-]+$/.exec(mimeType) ?? [];
  if (media === 'image') return <img src={`data:${mimeType};base64,${base64}`} alt={name ?? 'Image from the app'} />;
  if (media === 'audio') return <audio src={`data:${mimeType};base64,${base64}`} controls />;
  const size = Math.floor((base64.replace(/=?=$/, '').length * 3) / 4);
  return (
    <a href={`data:application/octet-stream;base64,${base64}`} download={name ?? 'download'}>
      Download {size.toLocaleString()} bytes
    </a>
  );
}

export function Figure({ caption, children }: { caption: unknown[]; children: ComponentChildren }): VNode {
  return (
    <figure>
      <figcaption>{caption.filter(Boolean).join(' · ')}</figcaption>
      {children}
    </figure>
  );
}

function ContentsView({ contents: { uri, mimeType, text, blob = '' } }: { contents: Contents }): VNode {
  return (
    <Figure caption={[uri, mimeType]}>
      {text === undefined ? <Bytes base64={blob} mimeType={mimeType} /> : <Text text={text} />}
    </Figure>
  );
}

function BlockView({ block }: { block: Block }): VNode {
  switch (block.type) {
    case 'text':
      return <Text text={block.text} />;
    case 'resource':
      return <ContentsView contents={block.resource} />;
    case 'resource_link':
      return (
        <Figure caption={['Link', block.title ?? block.name, block.mimeType]}>
          <WebLink url={block.uri} />
        </Figure>
      );
    default:
      return <Bytes base64={block.data} mimeType={block.mimeType} />;
  }
}

export function ResultView({ result: { content = [], contents = [], messages = [] } }: { result: Result }): VNode {
  return (
    <>
      {content.map((block, index) => (
        <BlockView key={index} block={block} />
      ))}
      {contents.map((each, index) => (
        <ContentsView key={index} contents={each} />
      ))}
      {messages.map(({ role, content: block }, index) => (
        <Figure key={index} caption={[role]}>
          <BlockView block={block} />
        </Figure>
      ))}
      {content.length + contents.length + messages.length === 0 && <p class="muted">The result has no content.</p>}
    </>
  );
}
