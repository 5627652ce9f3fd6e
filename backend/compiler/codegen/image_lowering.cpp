// Reduces the hundreds of image built-ins to the functions of builtins/image_access.cl.

#include "image_lowering.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Module.h>

#include <cstring>

#include "image_handles.h"

namespace cuttle {
namespace {

struct ImageBuiltin {
  enum class Operation : std::uint8_t {
    Read,
    Write,
    Width,
    Height,
    Depth,
    Dimensions,
    Order,
    DataType,
  };

  Operation operation;
  image_bits::Geometry geometry;
  bool hasSampler;
  bool isReadWrite;
};

// From a mangled name such as _Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f.
std::optional<ImageBuiltin> parseImageBuiltin(llvm::StringRef symbol) {
  using Operation = ImageBuiltin::Operation;
  std::size_t length = 0;
  if (!symbol.consume_front("_Z") || symbol.consumeInteger(10, length)) return std::nullopt;
  const auto operation =
      llvm::StringSwitch<std::optional<Operation>>(symbol.take_front(length))
          .Cases({"read_imagef", "read_imageh", "read_imagei", "read_imageui"}, Operation::Read)
          .Cases({"write_imagef", "write_imageh", "write_imagei", "write_imageui"},
                 Operation::Write)
          .Case("get_image_width", Operation::Width)
          .Case("get_image_height", Operation::Height)
          .Cases({"get_image_depth", "get_image_array_size"}, Operation::Depth)
          .Case("get_image_dim", Operation::Dimensions)
          .Case("get_image_channel_order", Operation::Order)
          .Case("get_image_channel_data_type", Operation::DataType)
          .Default(std::nullopt);
  symbol = symbol.substr(length);
  if (!operation || symbol.consumeInteger(10, length)) return std::nullopt;
  const auto [type, access] = symbol.take_front(length).rsplit('_');
  const auto geometry =
      llvm::StringSwitch<std::optional<image_bits::Geometry>>(type)
          .Case("ocl_image1d_buffer", image_bits::kBuffer1d)
          .Case("ocl_image1d", image_bits::kPlain1d)
          .Case("ocl_image1d_array", image_bits::kArray1d)
          .Cases({"ocl_image2d", "ocl_image2d_depth"}, image_bits::kPlain2d)
          .Cases({"ocl_image2d_array", "ocl_image2d_array_depth"}, image_bits::kArray2d)
          .Case("ocl_image3d", image_bits::kPlain3d)
          .Default(std::nullopt);
  if (!geometry) return std::nullopt;
  return ImageBuiltin{*operation, *geometry, symbol.contains("11ocl_sampler"), access == "rw"};
}

// What the code reads of its images and samplers from the parameter block.
class ImageParameters {
 public:
  ImageParameters(llvm::IRBuilder<>& builder, const KernelInfo& info,
                  const Specialization& specialization, std::vector<ImageField>& fields)
      : builder_(builder), info_(info), specialization_(specialization), fields_(fields) {}

  llvm::Value* format(const ImageHandle& image) {
    return image.select(builder_, [&](llvm::Value* origin) -> llvm::Value* {
      if (const auto known = knownWord(origin)) return builder_.getInt32(*known);
      return readParameter(builder_, builder_.getInt32Ty(),
                           info_.arguments[numberOf(origin)].offset);
    });
  }

  llvm::Value* field(const ImageHandle& image, ImageField::Kind kind, std::uint32_t sampler = 0) {
    return image.select(builder_, [&](llvm::Value* origin) {
      const ImageField wanted{kind, numberOf(origin), sampler};
      const std::size_t place = llvm::find(fields_, wanted) - fields_.begin();
      if (place == fields_.size()) fields_.push_back(wanted);
      return readParameter(
          builder_, builder_.getInt64Ty(),
          headerOffset(info_.argumentBytes) + sizeof(LaunchHeader) + place * kImageFieldBytes);
    });
  }

  llvm::Value* texture(const ImageHandle& image, const ImageHandle& sampler) {
    return sampler.select(builder_, [&](llvm::Value* origin) {
      if (const auto known = knownWord(origin)) {
        return field(image, ImageField::Kind::Texture, *known);
      }
      return field(image, ImageField::Kind::ArgumentTexture, numberOf(origin));
    });
  }

  llvm::Value* width(const ImageHandle& image) {
    return half(image, ImageField::Kind::WidthAndHeight, 0);
  }
  llvm::Value* height(const ImageHandle& image) {
    return half(image, ImageField::Kind::WidthAndHeight, 32);
  }
  llvm::Value* depth(const ImageHandle& image) {
    return half(image, ImageField::Kind::DepthAndPitch, 0);
  }
  llvm::Value* pitch(const ImageHandle& image) {
    return half(image, ImageField::Kind::DepthAndPitch, 32);
  }

 private:
  static std::uint32_t numberOf(llvm::Value* origin) {
    return llvm::cast<llvm::Argument>(origin)->getArgNo();
  }

  llvm::Value* half(const ImageHandle& image, ImageField::Kind kind, unsigned position) {
    return builder_.CreateTrunc(builder_.CreateLShr(field(image, kind), position),
                                builder_.getInt32Ty());
  }

  std::optional<std::uint32_t> knownWord(llvm::Value* origin) const {
    if (auto* constant = llvm::dyn_cast<llvm::ConstantInt>(origin)) return constant->getZExtValue();
    if (specialization_.arguments.empty()) return std::nullopt;
    const std::string& bytes = specialization_.arguments[numberOf(origin)].value;
    std::uint32_t word = 0;
    if (bytes.size() != sizeof word) return std::nullopt;
    std::memcpy(&word, bytes.data(), sizeof word);
    return word;
  }

  llvm::IRBuilder<>& builder_;
  const KernelInfo& info_;
  const Specialization& specialization_;
  std::vector<ImageField>& fields_;
};

// Builds what replaces one call.
class ImageCall {
 public:
  ImageCall(llvm::IRBuilder<>& builder, ImageParameters& parameters, llvm::CallInst& call,
            ImageBuiltin builtin)
      : builder_(builder),
        parameters_(parameters),
        call_(call),
        builtin_(builtin),
        image_(call.getArgOperand(0)) {}

  llvm::Value* lower() {
    using Operation = ImageBuiltin::Operation;
    switch (builtin_.operation) {
      case Operation::Read: return read();
      case Operation::Write: return write();
      case Operation::Width: return asResult(parameters_.width(image_));
      case Operation::Height: return asResult(parameters_.height(image_));
      case Operation::Depth: return asResult(parameters_.depth(image_));
      case Operation::Dimensions: return dimensions();
      case Operation::Order: return formatConstant(image_bits::kOrderPosition, CL_R);
      case Operation::DataType: return formatConstant(image_bits::kDataTypePosition, CL_SNORM_INT8);
    }
    return nullptr;
  }

 private:
  static llvm::Type* fourOf(llvm::Type* element) { return llvm::FixedVectorType::get(element, 4); }

  llvm::Value* asResult(llvm::Value* size) {
    return builder_.CreateZExtOrTrunc(size, call_.getType());
  }

  llvm::Value* formatConstant(unsigned position, std::uint32_t first) {
    llvm::Value* shifted = builder_.CreateLShr(parameters_.format(image_), position);
    return asResult(builder_.CreateAdd(builder_.CreateAnd(shifted, image_bits::kDistanceMask),
                                       builder_.getInt32(first)));
  }

  llvm::Value* vectorOf(llvm::Type* type, llvm::ArrayRef<llvm::Value*> firstElements) {
    llvm::Value* vector = llvm::Constant::getNullValue(type);
    for (const auto [index, element] : llvm::enumerate(firstElements)) {
      vector = builder_.CreateInsertElement(vector, element, index);
    }
    return vector;
  }

  llvm::Value* dimensions() {
    llvm::SmallVector<llvm::Value*, 3> sizes{parameters_.width(image_), parameters_.height(image_)};
    if (builtin_.geometry == image_bits::kPlain3d) sizes.push_back(parameters_.depth(image_));
    return vectorOf(call_.getType(), sizes);
  }

  // A scalar or a shorter vector as four elements, the new ones zero.
  llvm::Value* widen(llvm::Value* value) {
    auto* type = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
    if (type == nullptr) return vectorOf(fourOf(value->getType()), value);
    llvm::SmallVector<int, 4> mask;
    for (unsigned index = 0; index < 4; ++index) {
      mask.push_back(static_cast<int>(std::min(index, type->getNumElements())));
    }
    return builder_.CreateShuffleVector(value, llvm::Constant::getNullValue(type), mask);
  }

  llvm::Value* callLibrary(llvm::StringRef name, llvm::Type* result, llvm::Type* color,
                           llvm::ArrayRef<llvm::Value*> rest) {
    llvm::SmallVector<llvm::Value*, 8> arguments{builder_.getInt32(color->isIntOrIntVectorTy()),
                                                 parameters_.format(image_)};
    arguments.append(rest.begin(), rest.end());
    const auto types = llvm::map_to_vector(arguments, [](llvm::Value* v) { return v->getType(); });
    llvm::FunctionCallee callee =
        call_.getModule()->getOrInsertFunction(name, llvm::FunctionType::get(result, types, false));
    llvm::cast<llvm::Function>(callee.getCallee())->setCallingConv(call_.getCallingConv());
    llvm::CallInst* call = builder_.CreateCall(callee, arguments);
    call->setCallingConv(call_.getCallingConv());
    return call;
  }

  // The arguments that __cuttle_image_load and __cuttle_image_store share.
  llvm::SmallVector<llvm::Value*, 5> locatePixel() {
    llvm::Value* storage = parameters_.field(image_, ImageField::Kind::Storage);
    llvm::Value* layout = vectorOf(
        fourOf(builder_.getInt32Ty()),
        {parameters_.width(image_), parameters_.height(image_), parameters_.pitch(image_)});
    return {builder_.getInt32(builtin_.geometry), storage, layout, widen(call_.getArgOperand(1))};
  }

  // The layer that the last coordinate names, not yet clamped.
  llvm::Value* layerAt(llvm::Value* coordinates) {
    llvm::Value* layer = builder_.CreateExtractElement(
        coordinates, builtin_.geometry == image_bits::kArray1d ? 1 : 2);
    if (layer->getType()->isIntegerTy()) return layer;
    return builder_.CreateIntrinsic(builder_.getInt32Ty(), llvm::Intrinsic::fptosi_sat,
                                    {builder_.CreateUnaryIntrinsic(llvm::Intrinsic::rint, layer)});
  }

  // The bits of the four channels.
  llvm::Value* readChannels() {
    llvm::Type* channels = fourOf(builder_.getInt32Ty());
    llvm::Type* color = call_.getType();
    // Textures do not see what the running kernel writes.
    if (builtin_.isReadWrite) {
      return callLibrary("__cuttle_image_load", channels, color, locatePixel());
    }
    llvm::Value* texture =
        builtin_.hasSampler
            ? parameters_.texture(image_, ImageHandle(call_.getArgOperand(1)))
            : parameters_.field(image_, ImageField::Kind::Texture, image_bits::kFilterNearest);
    llvm::Value* coordinates = call_.getArgOperand(builtin_.hasSampler ? 2 : 1);
    if (builtin_.geometry == image_bits::kBuffer1d) {
      return callLibrary("__cuttle_image_fetch", channels, color, {texture, coordinates});
    }
    coordinates = widen(coordinates);
    const bool layered =
        builtin_.geometry == image_bits::kArray1d || builtin_.geometry == image_bits::kArray2d;
    llvm::Value* layer = layered ? layerAt(coordinates) : builder_.getInt32(0);
    llvm::Value* layers = layered ? parameters_.depth(image_) : builder_.getInt32(1);
    if (coordinates->getType()->isIntOrIntVectorTy()) {
      coordinates = builder_.CreateSIToFP(coordinates, fourOf(builder_.getFloatTy()));
    }
    return callLibrary("__cuttle_image_sample", channels, color,
                       {builder_.getInt32(builtin_.geometry), texture, coordinates, layer, layers});
  }

  llvm::Value* read() {
    llvm::Type* result = call_.getType();
    llvm::Value* color = readChannels();
    if (result->isFPOrFPVectorTy()) {
      color = builder_.CreateFPCast(builder_.CreateBitCast(color, fourOf(builder_.getFloatTy())),
                                    fourOf(result->getScalarType()));
    }
    return result->isVectorTy() ? color : builder_.CreateExtractElement(color, std::uint64_t{0});
  }

  llvm::Value* write() {
    llvm::Value* color = widen(call_.getArgOperand(call_.arg_size() - 1));
    if (color->getType()->isFPOrFPVectorTy()) {
      color = builder_.CreateFPCast(color, fourOf(builder_.getFloatTy()));
    }
    auto arguments = locatePixel();
    arguments.push_back(builder_.CreateBitCast(color, fourOf(builder_.getInt32Ty())));
    return callLibrary("__cuttle_image_store", builder_.getVoidTy(), color->getType(), arguments);
  }

  llvm::IRBuilder<>& builder_;
  ImageParameters& parameters_;
  llvm::CallInst& call_;
  ImageBuiltin builtin_;
  ImageHandle image_;
};

}  // namespace

llvm::Value* readParameter(llvm::IRBuilderBase& builder, llvm::Type* integer, std::size_t offset) {
  llvm::Module* module = builder.GetInsertBlock()->getModule();
  const std::string name =
      std::string(kParameterRead) + ".i" + std::to_string(integer->getIntegerBitWidth());
  auto* read = llvm::cast<llvm::Function>(
      module->getOrInsertFunction(name, integer, builder.getInt32Ty()).getCallee());
  read->setDoesNotAccessMemory();
  read->setDoesNotThrow();
  read->setWillReturn();
  read->setSpeculatable();
  return builder.CreateCall(read, builder.getInt32(offset));
}

bool isImageBuiltin(std::string_view symbol) {
  return symbol == kSamplerInitializer || parseImageBuiltin(symbol).has_value();
}

void lowerImages(llvm::Function& kernel, const KernelInfo& info,
                 const Specialization& specialization, KernelCode& code) {
  if (!exposeImageHandles(kernel)) return;
  std::vector<llvm::Function*> declarations;
  for (llvm::Function& function : *kernel.getParent()) {
    if (function.isDeclaration() && isImageBuiltin(function.getName())) {
      declarations.push_back(&function);
    }
  }

  llvm::IRBuilder<> builder(kernel.getContext());
  ImageParameters parameters(builder, info, specialization, code.imageFields);
  for (llvm::Function* declaration : declarations) {
    const auto builtin = parseImageBuiltin(declaration->getName());
    if (!builtin) continue;
    for (llvm::User* user : llvm::to_vector(declaration->users())) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      builder.SetInsertPoint(call);
      call->replaceAllUsesWith(ImageCall(builder, parameters, *call, *builtin).lower());
      call->eraseFromParent();
    }
  }
  code.imageBytes = code.imageFields.size() * kImageFieldBytes;

  eraseImageHandles(kernel);
  for (llvm::Function* declaration : declarations) declaration->eraseFromParent();
}

}  // namespace cuttle
