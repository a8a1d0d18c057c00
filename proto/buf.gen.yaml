version: v2
clean: true
plugins:
  - local: node_modules/.bin/protoc-gen-ts_proto
    out: services/mesh/src/generated
    opt:
      - outputServices=generic-definitions
      - outputJsonMethods=false
      - outputPartialMethods=false
      - exportCommonSymbols=false
      - importSuffix=.ts
      - esModuleInterop=true
      - annotateFilesWithVersion=false
