// compile.exe DLL SHADER.hlsl: compiles a pixel shader as ANGLE does, and prints the CPU seconds that it took.
#include <d3dcompiler.h>
#include <stdio.h>

static char source[1 << 24];

int main(int count, char **arguments) {
  pD3DCompile compile = (pD3DCompile)GetProcAddress(LoadLibraryA(arguments[1]), "D3DCompile");
  size_t size = fread(source, 1, sizeof source, fopen(arguments[2], "rb"));
  ID3DBlob *code = NULL, *errors = NULL;
  ULONGLONG created, ended, kernel, before, after;
  GetThreadTimes(GetCurrentThread(), (FILETIME *)&created, (FILETIME *)&ended, (FILETIME *)&kernel, (FILETIME *)&before);
  HRESULT result = compile(source, size, NULL, NULL, NULL, "main", "ps_5_0", D3DCOMPILE_OPTIMIZATION_LEVEL2, 0, &code, &errors);
  GetThreadTimes(GetCurrentThread(), (FILETIME *)&created, (FILETIME *)&ended, (FILETIME *)&kernel, (FILETIME *)&after);
  if (FAILED(result)) {
    fputs(errors->lpVtbl->GetBufferPointer(errors), stderr);
    return 1;
  }
  printf("%.2f", (after - before) * 1e-7);
  return 0;
}
