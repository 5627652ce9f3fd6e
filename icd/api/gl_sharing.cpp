// cl_khr_gl_sharing and cl_khr_gl_event.

#include "api/context_properties.h"
#include "api/enqueue.h"
#include "api/guard.h"
#include "api/info.h"
#include "interop/gl_loan.h"
#include "interop/gl_objects.h"

using namespace cuttle::icd;
using cuttle::Error;

namespace {

Context& requireGl(Context& context) {
  if (!context.gl) throw Error(CL_INVALID_CONTEXT, "The context was not created for OpenGL.");
  return context;
}

template <typename Share>
cl_mem createFromGl(cl_context context, cl_mem_flags flags, cl_int* status, Share share,
                    const char* function = __builtin_FUNCTION()) {
  const auto create = [&] {
    Context& owner = requireGl(unwrap<Context>(context));
    checkBorrowingFlags(flags);
    const GlContext::Current current(*owner.gl);
    return toHandle(share(owner));
  };
  return guardResult(context, status, create, function);
}

// The calls of OpenCL 1.0 each take one type.
cl_mem createFromGlTexture(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint level,
                           cl_GLuint name, cl_mem_object_type onlyType, cl_int* status,
                           const char* function = __builtin_FUNCTION()) {
  const auto share = [&](Context& owner) {
    if (onlyType != 0 && imageTypeOfGlTarget(target) != onlyType) {
      throw Error(CL_INVALID_VALUE, "Target {:#x} is not for an {}.", target,
                  imageTypeName(onlyType));
    }
    return shareGlTexture(owner, flags, target, level, name);
  };
  return createFromGl(context, flags, status, share, function);
}

const GlOrigin& glOriginOf(cl_mem object) {
  const GlOrigin& origin = unwrap<MemoryObject>(object).glOrigin;
  if (origin.type == 0) throw Error(CL_INVALID_GL_OBJECT, "The object is not from OpenGL.");
  return origin;
}

InfoValue glTextureInfo(const GlOrigin& origin, cl_gl_texture_info key) {
  if (origin.target == 0) throw Error(CL_INVALID_GL_OBJECT, "The object is not from a texture.");
  switch (key) {
    case CL_GL_TEXTURE_TARGET: return info<cl_GLenum>(origin.target);
    case CL_GL_MIPMAP_LEVEL: return info<cl_GLint>(origin.level);
    default: throwUnknownQuery("texture", key);
  }
}

void handOverGl(cl_command_queue queue, cl_command_type type, cl_uint count, const cl_mem* handles,
                const EventArguments& events) {
  auto& on = unwrap<Queue>(queue);
  checkList(count, handles, "list of memory objects");
  GlContext& gl = *requireGl(on.context()).gl;
  std::vector<MemoryObject*> objects;
  for (cl_mem handle : std::span(handles, count)) {
    requireSameContext(on, *objects.emplace_back(&unwrap<MemoryObject>(handle)));
  }
  if (count != 0 && &on.device() != &gl.device()) {
    throw Error(CL_INVALID_COMMAND_QUEUE, "The queue is of device {}, and OpenGL draws on {}.",
                on.device().index(), gl.device().index());
  }
  const bool acquires = type == CL_COMMAND_ACQUIRE_GL_OBJECTS;
  const Work work = glHandOver(objects, acquires);
  // An acquire that runs later, perhaps on another thread, does not see this thread's commands.
  const Events waits = checkedWaits(on, events);
  if (acquires && on.wouldHold({waits.data(), waits.size()})) gl.finishThreadsCommands();
  enqueue(on, type, work, events);
}

}  // namespace

cl_int clGetGLContextInfoKHR(const cl_context_properties* properties, cl_gl_context_info key,
                             size_t capacity, void* out, size_t* sizeOut) {
  return guard(nullptr, [&] {
    if (key != CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR && key != CL_DEVICES_FOR_GL_CONTEXT_KHR) {
      throwUnknownQuery("OpenGL context", key);
    }
    const ContextProperties given(properties);
    if (!given.gl) {
      throw Error(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "The properties name no OpenGL context.");
    }
    info<cl_device_id>(given.gl->device().handle()).copyTo(out, capacity, sizeOut);
  });
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint name,
                            cl_int* status) {
  return createFromGl(context, flags, status,
                      [&](Context& owner) { return shareGlBuffer(owner, flags, name); });
}

cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint name,
                                  cl_int* status) {
  return createFromGl(context, flags, status,
                      [&](Context& owner) { return shareGlRenderbuffer(owner, flags, name); });
}

cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                             cl_GLint level, cl_GLuint name, cl_int* status) {
  return createFromGlTexture(context, flags, target, level, name, 0, status);
}

cl_mem clCreateFromGLTexture2D(cl_context context, cl_mem_flags flags, cl_GLenum target,
                               cl_GLint level, cl_GLuint name, cl_int* status) {
  return createFromGlTexture(context, flags, target, level, name, CL_MEM_OBJECT_IMAGE2D, status);
}

cl_mem clCreateFromGLTexture3D(cl_context context, cl_mem_flags flags, cl_GLenum target,
                               cl_GLint level, cl_GLuint name, cl_int* status) {
  return createFromGlTexture(context, flags, target, level, name, CL_MEM_OBJECT_IMAGE3D, status);
}

cl_int clGetGLObjectInfo(cl_mem object, cl_gl_object_type* type, cl_GLuint* name) {
  return guard(object, [&] {
    const GlOrigin& origin = glOriginOf(object);
    if (type != nullptr) *type = origin.type;
    if (name != nullptr) *name = origin.name;
  });
}

cl_int clGetGLTextureInfo(cl_mem object, cl_gl_texture_info key, size_t capacity, void* out,
                          size_t* sizeOut) {
  return guard(object,
               [&] { glTextureInfo(glOriginOf(object), key).copyTo(out, capacity, sizeOut); });
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint count, const cl_mem* objects,
                                 cl_uint waitCount, const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    handOverGl(queue, CL_COMMAND_ACQUIRE_GL_OBJECTS, count, objects, {waitCount, waits, event});
  });
}

cl_int clEnqueueReleaseGLObjects(cl_command_queue queue, cl_uint count, const cl_mem* objects,
                                 cl_uint waitCount, const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    handOverGl(queue, CL_COMMAND_RELEASE_GL_OBJECTS, count, objects, {waitCount, waits, event});
  });
}

// It waits here, since a thread of Cuttle's could not safely use the application's display.
cl_event clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync fence, cl_int* status) {
  return guardResult(context, status, [&] {
    Context& owner = requireGl(unwrap<Context>(context));
    owner.gl->waitFor(fence);
    Ref<Event> event = makeRef<Event>(owner, CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR);
    event->finish(CL_COMPLETE);
    return toHandle(std::move(event));
  });
}
