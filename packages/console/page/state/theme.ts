import { effect } from '@preact/signals';
import { stored } from './stored.js';

const NEXT = { system: 'light', light: 'dark', dark: 'system' } as const;

export const theme = stored<keyof typeof NEXT>('theme', 'system', localStorage);

export function nextTheme(): void {
  theme.value = NEXT[theme.value];
}

effect(() => void (document.documentElement.dataset.theme = theme.value));
