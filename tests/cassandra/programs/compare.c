/* Counts how much of a password is right, and stops at the first wrong letter. */
__attribute__((noinline, section("crypto"))) static int matching(const volatile char *guess) {
  static const volatile char password[] = "abcd";
  int length = 0;
  while (password[length] != 0 && guess[length] == password[length]) length++;
  return length;
}

int main(int argc, char **argv) { return argc != 2 || matching(argv[1]) > 4; }
