#include "parloop/abi/Compression.h"
#include "compiler/gpu/images/Compress.h"

#include <gtest/gtest.h>

#include <random>

using namespace parloop;

TEST(Compression, RestoresEveryImage) {
  std::mt19937 Random(1);
  for (unsigned Alphabet : {1, 2, 4, 256})
    for (size_t Size : {0, 1, 7, 8, 9, 200, 100000}) {
      std::string Image(Size, '\0');
      for (char &Byte : Image)
        Byte = static_cast<char>(Random() % Alphabet);
      EXPECT_EQ(parloop::abi::expand(gpu::compress(Image)), Image) << Alphabet << " " << Size;
    }
}

TEST(Compression, ShortensRepeats) {
  std::string Image;
  for (int Line = 0; Line < 1000; ++Line)
    Image += "\tld.global.nc.b32 %r" + std::to_string(Line) + ", [%rd7];\n";
  EXPECT_LT(gpu::compress(Image).size(), Image.size() / 4);
}
