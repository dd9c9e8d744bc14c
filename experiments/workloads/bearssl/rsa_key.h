/* A key made for this workload, with the public exponent 65537. It protects nothing. */
static const char rsa_p[] = "d614ec39e5646397f5dacda9cb27c42f1ab688c6b9be712bb7f7a4f12627beb4"
                            "64a90e6749aede0c7c893b570c7937d5ebffb9b43c0be752a5e31be69fae69e3"
                            "0d96aec3cd83586756225704510f77546cef2b94e896d6d934b3450ea07d6b73"
                            "47fb9e4b2f95b1c3f89e82dc29b7d87182cacf68908846e293783bb3b482bd0f";
static const char rsa_q[] = "d310a5edee3048f382b04a452a439499ee979f1ee059a344acf1f997179bab7e"
                            "9f22fb9269620140b8efd320b0d99c510f2254ac8c78491893e976b1edbeecc2"
                            "28967189fc237e314bc68bcdae1fdfcfadcee12096122598d8bb853201385319"
                            "e34e49245cf7c8b9f1984fe421deff3f791dc7951d2d748f16c13a01766cb807";
static const char rsa_dp[] = "6619a470184f409080d8d1ad610e9e2a38fb455041d5e9f387d1bc00a6c9ddd1"
                             "fb1005a68d25b1111373ffb10c69e38f4af6b3829a00b35a5f7369231c94fa3b"
                             "2787ede1c46a180770b4fffb370dc143aa9086a0862d2a5a7d1fe2978f4341b3"
                             "c168e79dc41c08a40636d3025d8328df3a19afc196ece7a1b7e367d5d5096551";
static const char rsa_dq[] = "0921583c31a88f0f51a0f4a5874d8319219417830b6b753f9c479f6764d30c19"
                             "1f233144c52043339c8c6b52a7b3d22a438055af5d283ae94044c228b2432714"
                             "c312b6f8a41a98f3e2f644c7f1f759042fdd9a2981b46941f266323dd685ac3a"
                             "9b75a07e5d332ed0b45dc55ef60422808969bb5f7cf2a16f2b29d2ab8b86ea73";
static const char rsa_iq[] = "622a37d15d8a9ffbe02bd11ef9e14fb0d678e830343b6e556afaee31061a3655"
                             "8479016285641afa0d3ce43884f513238c3371a41fd440cda37d95bb6aa02e93"
                             "7780a14e40eca73996dc42a4b3d8f0067f45c13fdf02cc526f59de531c753d61"
                             "d0f32b19a823b3f3361a70f5eacebc2f50d119e5850de7159a307fd38bde827d";
