import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';
import { importOrder } from './scripts/import-order.js';

const shared = (...paths) => paths.map((path) => `shared/${path}`);

/** Imports point down this list. docs/architecture.md says what each folder does. */
const LAYERS = [
  ['scripts/'],
  ['cli/', 'functions/'],
  shared('index.ts'),
  shared('controller/'),
  shared('queue/'),
  shared('events/'),
  shared('scan/'),
  shared('quota/'),
  shared('tools/'),
  shared('reconcile/'),
  // The config's schema takes each rule type's from the registry.
  shared('config/load.ts', 'config/scan.ts', 'config/schema.ts', 'config/json-schema.ts', 'config/presets.ts'),
  shared('rules/'),
  shared('report/'),
  shared('journal/', 'state/'),
  shared('bus/'),
  shared('cluster/'),
  // Vocabulary that imports nothing above it.
  shared('config/', 'cluster/names.ts', 'report/outcome.ts'),
  shared('cel/'),
  shared(''),
];

export default defineConfig(
  { ignores: ['dist', '**/.terraform'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ['{cli,functions,scripts,shared}/**/*.ts'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  {
    files: ['{cli,functions,scripts,shared}/**/*.ts'],
    plugins: { project: { rules: { 'import-order': importOrder } } },
    rules: { 'project/import-order': ['error', LAYERS] },
  },
);
